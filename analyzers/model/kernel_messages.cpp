// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/kernel_messages.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "logs/pattern.h"

namespace rdmatrace {
namespace {

struct Wording {
  enum Mark { none, rdma, vague };

  Message::Kind kind;
  std::string_view pattern;  // as in pattern.h
  Mark mark = none;
  std::string_view implied = {};  // values, as NAME=VALUE,...
};

using Kind = Message::Kind;
constexpr Wording::Mark kAny = Wording::none;
constexpr Wording::Mark kRdma = Wording::rdma;
constexpr Wording::Mark kVague = Wording::vague;

// The first that matches counts. A wording holds from Linux 5.10 to 7.2 unless its comment says
// otherwise. {nvme} and {scsi} are the number of a controller or a SCSI host.
// clang-format off
#define NVME "nvme nvme{nvme:d}: "
#define SRP "scsi host{scsi:d}: ib_srp: "
#define NVMET "side=target,owner=nvmet_rdma"
#define SRPT "side=target,owner=ib_srpt"
#define ISERT "side=target,owner=ib_isert"
constexpr auto kWordings = std::to_array<Wording>({
  {Kind::test_start, "run blktests {test:w} at {}"},

  // The nvme host.
  {Kind::reset, NVME "resetting controller"},
  {Kind::removing, NVME "Removing ctrl: NQN {}"},
  {Kind::creating_queues, NVME "creating {queues:d} I/O queues"},
  {Kind::queues_mapped, NVME "mapped {:d}/{:d}/{:d} default/read/poll queues"},
  {Kind::new_controller, NVME "new ctrl: NQN {}"},
  {Kind::recovery, NVME "starting error recovery"},
  {Kind::reconnecting, NVME "Reconnecting in {:d} seconds"},
  {Kind::reconnected, NVME "Successfully reconnected ({:d} attempts)", kRdma},
  {Kind::reconnected, NVME "Successfully reconnected ({}"},  // TCP
  {Kind::reconnect_failed, NVME "Failed reconnect attempt {:d}"},
  {Kind::pool_failed, NVME "failed to initialize MR pool sized {size:d} for QID {qid:d}", kRdma, "side=host"},
  {Kind::pool_failed, NVME "failed to initialize PI MR pool sized {size:d} for QID {qid:d}", kRdma, "side=host,integrity=1"},
  {Kind::pool_empty, NVME "Failed to map data (-11)", kRdma},
  // The PCI driver goes on with a comma, and TCP has a type before the opcode.
  {Kind::timeout, NVME "I/O {tag:d} QID {qid:d} timeout$", kRdma},  // 5.10, 6.1
  {Kind::timeout, NVME "I/O tag {tag:d} ({:w}) opcode {opcode:d} ({}) QID {qid:d} timeout$", kRdma},  // 6.12, 7.2
  {Kind::rejected, NVME "Connect rejected: status {status:d} ({}) nvme status {nvme_status:d} ({})", kRdma},
  {Kind::rejected, NVME "Connect rejected: status {status:d} ({})", kRdma},
  {Kind::cm_failed, NVME "rdma_resolve_addr failed ({result:d})", kRdma, "stage=address"},
  {Kind::cm_failed, NVME "rdma_resolve_route failed ({result:d})", kRdma, "stage=route"},
  {Kind::cm_failed, NVME "rdma_connect_locked failed ({result:d})", kRdma, "stage=handshake"},
  {Kind::connect_failed, NVME "rdma connection establishment failed ({result:d})", kRdma},
  {Kind::connect_failed, NVME "failed to connect queue: {qid:d} ret={result:d}"},
  {Kind::connect_refused, NVME "Connect command failed, error wo/DNR bit: {result:d}"},
  {Kind::connect_refused, NVME "Connect command failed, errno: {result:d}"},  // not 5.10
  {Kind::connect_refused, NVME "Connect command failed: {why}"},
  {Kind::connect_refused, NVME "Connect for subsystem {:w} is not allowed, hostnqn: {}", kAny, "why=the host is not allowed"},
  {Kind::connect_refused, NVME "Connect incompatible format: {:d}", kAny, "why=an incompatible format"},
  {Kind::connect_refused, NVME "Connect Invalid Data Parameter, cntlid: 65535", kAny, "why=the controller id 0xffff is invalid,garbled=1"},
  {Kind::connect_refused, NVME "Connect Invalid {:w} Parameter, {field:w} {}"},
  {Kind::nvme_error, NVME "Property Set error: {result:d}, offset {offset:d}", kAny, "command=Property Set"},
  {Kind::nvme_error, NVME "Property Get error: {result:d}, offset {offset:d}", kAny, "command=Property Get"},
  {Kind::nvme_error, NVME "Identify Controller failed ({result:d})", kAny, "command=Identify"},
  {Kind::completion, NVME "{opcode:w} for CQE {:w} failed with status {} ({status:d})", kRdma},
  {Kind::post_failed, NVME "nvme_rdma_post_send failed with error code {result:d}", kRdma, "request=send"},
  {Kind::post_failed, NVME "nvme_rdma_post_recv failed with error code {result:d}", kRdma, "request=receive"},
  {Kind::post_failed, NVME "Queueing INV WR for rkey {:d} failed ({result:d})", kRdma, "request=local invalidation"},
  {Kind::bogus_invalidation, NVME "Bogus remote invalidation for rkey {key:d}", kRdma},
  {Kind::io_error, "nvme{:w}: {command}({:d}) @ LBA {} (sct {sct:d} / sc {sc:d})"},  // not 5.10
  {Kind::io_error, "blk_update_request: I/O error, dev {disk:w}, sector {}"},  // 5.10
  {Kind::io_error, "I/O error, dev {disk:w}, sector {}"},

  // The nvme target.
  {Kind::target_progress, "nvmet: creating controller {:d} for subsystem {}"},  // 5.10
  {Kind::target_progress, "nvmet: creating {:w} controller {:d} for subsystem {}"},  // 6.1, 6.12
  {Kind::target_progress, "nvmet: Created {:w} controller {:d} for subsystem {}"},  // 7.2
  {Kind::target_progress, "nvmet_rdma: enabling port {:d} ({:w})", kRdma},
  {Kind::keep_alive_expired, "nvmet: ctrl {cntlid:d} keep-alive timer ({seconds:d} seconds) expired", kAny, "side=target"},
  {Kind::target_dropped, "nvmet: ctrl {cntlid:d} fatal error occurred", kAny, "side=target"},
  {Kind::target_refused, "nvmet: connect request for invalid subsystem {}", kAny, NVMET ",why=it has no such subsystem"},
  {Kind::target_refused, "nvmet: connect by host {:w} for subsystem {:w} not allowed", kAny, NVMET ",why=the host is not allowed"},
  {Kind::target_refused, "nvmet: connect attempt for invalid controller ID {:d}", kAny, NVMET ",why=the Connect command has an invalid controller id"},
  {Kind::target_refused, "nvmet: could not find controller {:d} for subsys {}", kAny, NVMET ",why=it no longer has that controller"},
  {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} MRs", kRdma, "side=target,function=rdma_rw_init_mrs"},
  {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} SIG MRs", kRdma, "side=target,function=rdma_rw_init_mrs,integrity=1"},
  {Kind::target_step_failed, "nvmet_rdma: failed to create_qp ret= {result:d}", kRdma, NVMET},
  {Kind::target_step_failed, "nvmet_rdma: failed to create CQ cqe= {:d} ret= {result:d}", kRdma, NVMET},
  {Kind::target_failed, "nvmet_rdma: nvmet_rdma_alloc_queue: creating RDMA queue failed ({result:d})", kRdma, NVMET},
  {Kind::target_failed, "nvmet_rdma: rdma_accept failed (error code = {result:d})", kRdma, NVMET},
  {Kind::post_failed, "nvmet_rdma: post_recv cmd failed", kRdma, NVMET ",request=receive"},
  {Kind::post_failed, "nvmet_rdma: sending cmd response failed", kRdma, NVMET ",request=reply"},
  {Kind::completion, "nvmet_rdma: {opcode:w} for CQE {:w} failed with status {} ({status:d})", kRdma, NVMET},
  {Kind::completion, "nvmet_rdma: RDMA READ for CQE {:w} failed with status {} ({status:d})", kRdma, NVMET ",opcode=RDMA_READ"},
  {Kind::completion, "nvmet_rdma: RDMA WRITE for CQE failed with status {} ({status:d})", kRdma, NVMET ",opcode=RDMA_WRITE"},

  // SRP and iSER.
  {Kind::new_controller, SRP "new target: {}", kRdma},
  {Kind::reconnected, SRP "reconnect succeeded", kRdma},
  {Kind::pool_failed, SRP "FR pool allocation failed ({result:d})", kRdma, "side=host,owner=ib_srp"},
  {Kind::rejected, SRP "SRP LOGIN REJECTED, reason {srp_status:d}", kRdma},
  {Kind::rejected, SRP "SRP LOGIN from {:w} to {:w} REJECTED, reason {srp_status:d}", kRdma},
  {Kind::rejected, "scsi host{scsi:d}: REJ reason {status:d}", kRdma},
  {Kind::connect_failed, SRP "Connection {:d}/{:d} to {:w} failed", kRdma},
  {Kind::completion, SRP "failed {opcode} status {} ({status:d}) for CQE {:w}", kRdma},
  {Kind::post_failed, SRP "Send failed", kRdma, "request=send"},
  {Kind::post_failed, SRP "Recv failed with error code {result:d}", kRdma, "request=receive"},
  {Kind::target_progress, "ib_srpt Received SRP_LOGIN_REQ with {}", kRdma},
  {Kind::target_refused, "ib_srpt rejected SRP_LOGIN_REQ because {why}", kRdma, SRPT},
  {Kind::target_refused, "ib_srpt Rejected login for initiator {}", kRdma, SRPT ",why=it has no ACL for the initiator"},
  {Kind::completion, "ib_srpt receiving failed for ioctx {:w} with status {status:d}", kRdma, SRPT ",opcode=RECV"},
  {Kind::completion, "ib_srpt sending response for ioctx {:w} failed with status {status:d}", kRdma, SRPT ",opcode=SEND"},
  {Kind::completion, "ib_srpt RDMA_READ for ioctx {:w} failed with status {status:d}", kRdma, SRPT ",opcode=RDMA_READ"},
  {Kind::pool_failed, "iser: {function:w}: Failed to allocate ib_fast_reg_mr err={result:d}", kRdma, "side=host,owner=ib_iser"},
  {Kind::completion, "iser: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", kRdma, "owner=ib_iser"},
  {Kind::post_failed, "iser: {:w}: ib_post_send failed, ret:{result:d} opcode:{:d}", kRdma, "owner=ib_iser,request=send"},
  {Kind::post_failed, "iser: {:w}: ib_post_recv failed ret={result:d}", kRdma, "owner=ib_iser,request=receive"},
  {Kind::completion, "isert: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", kRdma, ISERT},
  {Kind::post_failed, "isert: {:w}: ib_post_send failed with {result:d}", kRdma, ISERT ",request=send"},
  {Kind::post_failed, "isert: {:w}: ib_post_recv() failed with ret: {result:d}", kRdma, ISERT ",request=receive"},

  // Drivers. Only the rxe of 6.12 and 7.2 names its objects.
  {Kind::completion, "{device:w}: qp#{qp:d} do_complete: non-flush error status = {status:d}", kRdma, "opcode=RECV"},
  {Kind::completion, "{device:w}: qp#{qp:d} {:w}: non-flush error status = {status:d}", kRdma},
  {Kind::modify_failed, "{device:w}: qp#{qp:d} rxe_modify_qp: returned err = {result:d}", kRdma},
  {Kind::post_failed, "{device:w}: qp#{qp:d} {:w}: qp not ready to send", kRdma, "request=send,not_ready=1"},
  {Kind::post_failed, "{device:w}: qp#{qp:d} {:w}: qp not ready to post recv", kRdma, "request=receive,not_ready=1"},
  {Kind::cq_full, "{device:w}: cq#{cq:d} {:w}: queue full", kRdma},
  {Kind::modify_failed, "rdma_rxe: invalid mask or state for qp", kRdma},  // 5.10
  {Kind::invalidation_failed, "rdma_rxe: Bad rkey {key:d} invalidation", kRdma},  // 5.10
  {Kind::invalidation_failed, "rdma_rxe: No mr for key {key:d}", kRdma},  // 5.10
  {Kind::invalidation_failed, "rdma_rxe: rxe_invalidate_mr: No MR for key {key:d}", kRdma},  // 6.1
  {Kind::invalidation_failed, "rdma_rxe: rxe_invalidate_mr: wr key ({key:d}) doesn't match mr key ({:d})", kRdma},  // 6.1
  {Kind::terminate, "siw: got TERMINATE. layer {layer:d}, type {type:d}, code {code:d}", kRdma},
  {Kind::completion, "infiniband {device:w}: {:w}:(pid {:d}): WC error: {status:d}, Message: {}", kRdma},  // not 5.10
  {Kind::cq_full, "mlx5_core {device:w}: {:w}:(pid {:d}): CQ error on CQN {cq:d}, syndrome 0x1$", kRdma},
  {Kind::cq_full, "mlx4_core {device:w}: CQ overrun on CQN {cq:w}", kRdma},

  // The kernel's own reports.
  {Kind::hung_task, "INFO: task {task} blocked for more than {seconds:d} seconds"},
  {Kind::hung_task, "INFO: task {task} blocked in I/O wait for more than {seconds:d} seconds"},  // 7.2
  {Kind::oops, "WARNING: CPU: {:d} PID: {thread:d} at {where}"},
  {Kind::oops, "WARNING: {where}, CPU#{}/{thread}"},  // 7.2
  {Kind::oops, "WARNING: possible {:w} locking {}"},
  {Kind::oops, "WARNING: possible irq lock inversion {}"},
  {Kind::oops, "WARNING: inconsistent lock state"},
  {Kind::oops, "WARNING: suspicious RCU usage"},
  {Kind::oops, "WARNING: {what}", kVague},
  {Kind::oops, "BUG: KASAN: {what}"},
  {Kind::oops, "BUG: KFENCE: {what}"},
  {Kind::oops, "BUG: kernel NULL pointer dereference, {}"},
  {Kind::oops, "BUG: unable to handle page fault {}"},
  {Kind::oops, "BUG: sleeping function called {}"},
  {Kind::oops, "BUG: scheduling while atomic: {}"},
  {Kind::oops, "BUG: {what}", kVague},
  {Kind::oops, "watchdog: BUG: {what}"},
  {Kind::oops, "kernel BUG at {where}"},
  {Kind::oops, "Oops: {what} [#{}"},
  {Kind::oops, "Oops: {what}", kVague},
  {Kind::oops, "Internal error: {what} [#{}"},
  {Kind::oops, "Internal error: {what}", kVague},
  {Kind::oops, "Unable to handle kernel {what}"},
  {Kind::oops, "general protection fault{} [#{}"},
  {Kind::oops, "general protection fault{}", kVague},
  {Kind::oops, "UBSAN: {what}"},
  {Kind::oops, "Kernel panic - not syncing: {what}"},
  {Kind::oops, "INFO: trying to register non-static key"},
  {Kind::oops, "BUG {} ({}): {what}", kVague},
  {Kind::oops_end, "---[ end {}"},
  {Kind::call_trace, "Call Trace:"},
  {Kind::call_trace, "Call trace:"},
  {Kind::oops_place, "RIP: {:w}+0x{}"},
  {Kind::oops_place, "pc : {:w}+0x{}"},
  {Kind::oops_place, "lr : {:w}+0x{}"},
  {Kind::frame, "{function:w}+0x{:w}/0x{:w} [{:w}]"},
  {Kind::frame, "{function:w}+0x{:w}/0x{:w}"},
  // The release is the last word of its capture.
  {Kind::release, "Linux version {release:w} {}"},
  {Kind::release, "CPU: {:d} {}Comm: {release} #{}"},
  {Kind::release, "Tainted: {:w} {release} #{}"},
  {Kind::release, "Not tainted {release:w} #{}"},
});
#undef NVME
#undef SRP
#undef NVMET
#undef SRPT
#undef ISERT
// clang-format on

// Null if there is none.
const Wording* find_wording(std::string_view text, bool& unfinished) {
  for (const Wording& wording : kWordings) {
    const Match match = match_pattern(wording.pattern, text);
    if (match == Match::yes) return &wording;
    unfinished |= match == Match::unfinished;
  }
  return nullptr;
}

bool is_about_rdma_or_storage(std::string_view text) {
  static const auto words = split(
      "nvme|rdma|rxe|siw|infiniband|ib_|iw_|mlx|cxgb|bnxt|srp|iser|"
      "scsi host|I/O error|MR pool|QP",
      "|");
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return contains(text, word); });
}

}  // namespace

std::string Message::quoted() const {
  const uint64_t seconds = log_time_ns / 1'000'000'000;
  const uint64_t microseconds = log_time_ns / 1000 % 1'000'000;
  if (stamp.clock == LogClock::none) return text;
  if (stamp.clock == LogClock::boot)
    return fmt::format("[{:5}.{:06}] {}", seconds, microseconds, text);
  std::string day_time = fmt::format("{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60);
  if (stamp.stretch == 0) day_time += fmt::format(":{:02}", seconds % 60);
  if (stamp.stretch == 0 && stamp.resolution < std::chrono::seconds(1))
    day_time += fmt::format(".{:06}", microseconds);
  return fmt::format("[{}] {}", day_time, text);
}

std::string Message::value(const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

int64_t Message::number(const std::string& name) const {
  const std::string digits = value(name);
  const bool hex = digits.starts_with("0x");
  return parse_number<int32_t>(std::string_view(digits).substr(hex ? 2 : 0), hex ? 16 : 10)
      .value_or(0);
}

void recognize(Message& message) {
  // Frames are indented.
  const std::string_view text = trim(message.text);
  bool unfinished = false;
  const Wording* wording = find_wording(text, unfinished);
  if (wording == nullptr) return;
  message.kind = wording->kind;
  message.row = wording - kWordings.data();
  message.of_rdma = wording->mark == kRdma;
  auto& values = message.values;
  match_pattern(wording->pattern, text, &values);
  for (const std::string_view pair : split(wording->implied, ",")) {
    values[std::string(pair.substr(0, pair.find('=')))] = pair.substr(pair.find('=') + 1);
  }
  if (values.contains("nvme")) values["controller"] = "nvme" + values["nvme"];
  // In "NAME/PID" the name may hold slashes too.
  if (const auto thread = values.find("thread"); thread != values.end())
    thread->second.erase(0, thread->second.rfind('/') + 1);
}

Resemblance resemblance(std::string_view text) {
  Resemblance like;
  if (const Wording* wording = find_wording(text, like.unfinished)) {
    const std::string_view pattern = wording->pattern;
    like.kind = wording->kind;
    like.weight = pattern.size();
    like.open_ended = pattern.ends_with('}') && pattern[pattern.size() - 3] != ':';
    like.vague = wording->mark == kVague;
  }
  return like;
}

KernelMessages::KernelMessages(Feed& feed) {
  feed.on<event::Log>([this](const event::Log& log) { add(log); });
  feed.on<event::Setting>([this](const event::Setting& setting) { note(setting); });
}

// The reader of a log or a console says what the times of the next lines are worth.
void KernelMessages::note(const event::Setting& setting) {
  const std::string_view scope = text_of(setting, setting.scope);
  if (scope != "log" && scope != "console") return;
  from_text_ = true;
  const std::string_view key = text_of(setting, setting.key);
  const std::string_view value = text_of(setting, setting.value);
  const Duration time = to_time(parse_number<uint64_t>(value).value_or(0));
  if (key == "clock") {
    const auto clock = std::find(kLogClocks.begin(), kLogClocks.end() - 1, value);
    stamp_.clock = static_cast<LogClock>(clock - kLogClocks.begin());
  } else if (key == "resolution_ns") {
    stamp_.resolution = time;
  } else if (key == "blur_ns") {
    stamp_.blur = time;
    ++stamp_.stretch;
  }
}

void KernelMessages::add(const event::Log& log) {
  // Anybody with access can write to the log, but never as facility 0.
  if (log.facility != 0) return;
  Message message{Kind::other, time_of(log), log.log_time_ns, log.level,
                  std::string(text_of(log, log.text))};
  message.stamp = stamp_;
  recognize(message);
  for (const Handler& handler : handlers_) handler(message);
  const bool known = from_text_ ? message.kind != Kind::other : is_telling(message.kind);
  if (!known && !is_about_rdma_or_storage(message.text)) return;
  // A log's size has a limit of its own.
  constexpr size_t kMaxKept = 50000;
  if (kept_.size() >= kMaxKept && !from_text_) kept_.pop_front();
  if (!kept_.empty()) message.time = std::max(message.time, kept_.back().time);
  kept_.push_back(std::move(message));
}

std::vector<const Message*> KernelMessages::between(Time from, Time to) const {
  std::vector<const Message*> lines;
  auto line = std::partition_point(kept_.begin(), kept_.end(),
                                   [&](const Message& message) { return message.time < from; });
  for (; line != kept_.end() && line->time <= to; ++line) {
    if (is_telling(line->kind) || is_about_rdma_or_storage(line->text)) lines.push_back(&*line);
  }
  return lines;
}

}  // namespace rdmatrace
