// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/timeline/timeline_lanes.h"

#include <fmt/format.h>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace {
namespace {

Lane queue_lane(const Channel& channel) {
  const Protocol& protocol = *channel.protocol;
  const std::string group =
      channel.session ? channel.session->name
                      : fmt::format("{} {}", protocol.name, channel.target ? "target" : "host");
  const bool control = channel.number == 0 && !protocol.control_channel.empty();
  return {channel.target ? Lane::Role::target : Lane::Role::controller, group,
          control ? std::string(protocol.control_channel)
                  : fmt::format("{} {}", protocol.channel_noun, channel.number),
          channel.number};
}

}  // namespace

// Turn 0 is the group's own lane.
uint32_t TimelineLanes::find_or_add(const Lane& lane, size_t turn) {
  constexpr size_t kMaxLanes = 2000;
  const auto known = numbers_.find({lane.role, lane.group, lane.queue, turn});
  if (known != numbers_.end()) return known->second;
  const bool full = lanes_.size() >= kMaxLanes;
  const Lane made = full ? Lane{Lane::Role::owner, "all that found no lane"} : lane;
  const auto [entry, added] =
      numbers_.try_emplace({made.role, made.group, made.queue, full ? 0 : turn}, lanes_.size());
  if (added) {
    lanes_.push_back(made);
    busy_until_.push_back(Time::min());
  }
  return entry->second;
}

uint32_t TimelineLanes::of_group(Lane::Role role, const std::string& group) {
  return find_or_add({role, group}, 0);
}

uint32_t TimelineLanes::of_queue(const Channel& channel) {
  return find_or_add(queue_lane(channel), 1);
}

uint32_t TimelineLanes::of_qp(const QpPtr& qp) {
  if (qp->channel && !qp->channel->target) return of_queue(*qp->channel);
  // A QP that is older than the recording may turn out to be the target's only later.
  const auto known = by_qp_.find(qp);
  if (known != by_qp_.end() && (!qp->channel || lanes_[known->second].role == Lane::Role::target)) {
    return known->second;
  }
  if (by_qp_.size() > 2 * qps_after_sweep_ + 1024) {
    std::erase_if(by_qp_, [](const auto& entry) { return entry.first.expired(); });
    qps_after_sweep_ = by_qp_.size();
  }
  const uint32_t lane = qp->channel ? take_target_lane(*qp) : take_owner_lane(*qp);
  busy_until_[lane] = qp->died.value_or(Time::max());
  return by_qp_[qp] = lane;
}

void TimelineLanes::release(const QpPtr& qp, Time now) { busy_until_[of_qp(qp)] = now; }

// A target has the same queue id once for each controller, and while an old queue is still going.
uint32_t TimelineLanes::take_target_lane(const Qp& qp) {
  constexpr size_t kMaxTurns = 16;
  for (size_t turn = 1;; ++turn) {
    Lane lane = queue_lane(*qp.channel);
    if (turn > 1) lane.name += fmt::format(" ({})", turn);
    const uint32_t number = find_or_add(lane, turn);
    if (busy_until_[number] <= qp.born || turn == kMaxTurns) return number;
  }
}

uint32_t TimelineLanes::take_owner_lane(const Qp& qp) {
  constexpr size_t kLanesBeforeReuse = 24;
  constexpr size_t kMaxTurns = 64;
  const Lane lane{Lane::Role::owner, qp.owner.pid != 0 ? qp.owner.name : owner_text(qp.owner),
                  fmt::format("QP {}", qp.qp_num)};
  const auto exists = [&](size_t turn) {
    return numbers_.contains({lane.role, lane.group, lane.queue, turn});
  };
  const bool reuses = exists(kLanesBeforeReuse);
  for (size_t turn = 1;; ++turn) {
    if (!exists(turn)) return find_or_add(lane, turn);
    const uint32_t number = find_or_add(lane, turn);
    if (turn < kMaxTurns && (!reuses || busy_until_[number] > qp.born)) continue;
    if (!lanes_[number].name.ends_with("others")) lanes_[number].name += " and others";
    return number;
  }
}

}  // namespace rdmatrace
