// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/splats/waits.h"

#include <fmt/format.h>

#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

constexpr auto kCoreWaits = std::to_array<Wait>({
    {"ib_drain_",
     "the completion of the drain's last request, which the driver has not flushed or nobody "
     "polls"},
    {"cm_destroy_id ib_destroy_cm_id",
     "the last reference of an ib_cm id, often that of a MAD whose send never completes"},
    {"destroy_id rdma_destroy_id",
     "the last reference of a cm_id, which a work item or a child id holds"},
    {"iw_destroy_cm_id destroy_cm_id",
     "a connect or accept of the iw_cm id that the driver has not finished"},
    {"disable_device ib_unregister_device remove_client_context",
     "the last reference of the device, which one of its users holds"},
    {"cma_remove_one cma_process_remove", "the consumers to destroy their cm_ids on the device"},
    {"ib_uverbs_remove_one", "the processes that have the device open to close it"},
    {"ib_unregister_mad_agent unregister_mad_agent", "the agent's outstanding MADs"},
    {"ucma_destroy ucma_close", "the other users of the process's cm_id"},
    {"blk_mq_freeze_queue_wait", "the block requests that are still in flight"},
    {"target_wait_for_sess_cmds target_wait_for_cmds", "the session's outstanding SCSI commands"},
});

// rtnl_lock jumps on to the mutex, so its own frame is often missing.
constexpr std::string_view kTakeRtnl =
    "rtnl_ rtnetlink_rcv_msg ib_get_eth_speed register_netdev unregister_netdev "
    "ib_enum_all_roce_netdevs enum_all_gids_of_dev_cb netdev_run_todo linkwatch_event";
constexpr std::string_view kUnderRtnl =
    "rtnetlink_rcv_msg rtnl_newlink rtnl_setlink rtnl_dellink do_setlink dcb_doit dev_change_flags "
    "dev_close dev_open unregister_netdevice_many call_netdevice_notifiers dev_ethtool "
    "devinet_ioctl linkwatch_run_queue";

std::string_view known_wait(const Frame& frame) {
  const auto look_in = [&](std::span<const Wait> waits) {
    const auto found = std::find_if(waits.begin(), waits.end(), [&](const Wait& wait) {
      return frame.starts_like(wait.functions);
    });
    return found == waits.end() ? std::string_view() : found->awaited;
  };
  std::string_view awaited = look_in(kCoreWaits);
  for (const Protocol* protocol : all_protocols())
    awaited = awaited.empty() ? look_in(protocol->waits) : awaited;
  for (const Driver* driver : all_drivers())
    awaited = awaited.empty() ? look_in(driver->waits) : awaited;
  return awaited;
}

// lockdep lists a lock as soon as a task begins to wait for it.
void read_locks(const SplatStory& story, Waiting& waiting) {
  std::vector<Splat::Lock> locks =
      story.model.splats.locks_of(story.splat.thread(), story.seen.line.time);
  if (waiting.sort == Waiting::For::lock && !locks.empty()) {
    waiting.lock = locks.back().name;
    waiting.text = "the lock " + waiting.lock;
    locks.pop_back();
  }
  for (const Splat::Lock& lock : locks) waiting.held_locks.insert(lock.name);
  const std::string owner = story.splat.value("mutex_owner");
  const auto parts = split(owner, ":.");
  if (parts.size() > 1) waiting.lock_owner = parse_number<uint32_t>(parts.back()).value_or(0);
}

}  // namespace

Waiting waiting_of(const SplatStory& story) {
  using For = Waiting::For;
  const Frame* culprit = story.culprit();
  if (culprit == nullptr) return {};
  const Frames inner(story.frames.data(), culprit);
  const Frames outer(culprit + 1, story.frames.data() + story.frames.size());
  const auto sleeps_in = [&](std::string_view starts) {
    return find_frame(inner, starts) != nullptr;
  };
  Waiting waiting;
  if (sleeps_in("mutex_lock rtnl_lock rwsem_ down_ rt_mutex")) {
    waiting = {For::lock,
               fmt::format("a {} that {} takes", sleeps_in("rwsem_ down_") ? "semaphore" : "mutex",
                           culprit->name())};
  } else if (sleeps_in("flush_work drain_workqueue destroy_workqueue cancel_work cancel_delayed")) {
    const bool whole = sleeps_in("flush_workqueue drain_workqueue destroy_workqueue");
    waiting = {For::work, fmt::format("{} that {} flushes", whole ? "a workqueue" : "a work item",
                                      culprit->name())};
    if (whole && culprit->starts_like("ib_cache_cleanup_one")) waiting.workqueue = "infiniband";
  } else if (sleeps_in("synchronize_")) {
    waiting = {For::other, "the readers of an RCU or SRCU section to leave it"};
  } else if (const std::string_view awaited = known_wait(*culprit); !awaited.empty()) {
    waiting = {For::other, std::string(awaited), true};
  } else if (sleeps_in("wait_for_ do_wait_for")) {
    waiting = {For::other, fmt::format("a completion that {} awaits", culprit->name())};
  }
  read_locks(story, waiting);
  if (waiting.sort == For::lock &&
      (sleeps_in("rtnl_lock") || culprit->starts_like(kTakeRtnl) || waiting.lock == "rtnl_mutex"))
    std::tie(waiting.sort, waiting.text) = std::pair(For::rtnl, "the rtnl lock");
  waiting.holds_rtnl = waiting.held_locks.contains("rtnl_mutex") ||
                       (waiting.sort != For::rtnl && find_frame(outer, kUnderRtnl) != nullptr);
  return waiting;
}

}  // namespace rdmatrace
