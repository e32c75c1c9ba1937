// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What blktests, the block layer, the RDMA core and the kernel's own reports write.
#include "logs/wording.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::io_error, "blk_update_request: I/O error, dev {disk:w}, sector {}"},  // 5.10
    {Kind::io_error, "I/O error, dev {disk:w}, sector {}"},
    {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} MRs", Wording::rdma, "side=target,function=rdma_rw_init_mrs"},
    {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} SIG MRs", Wording::rdma, "side=target,function=rdma_rw_init_mrs,integrity=1"},
    {Kind::link_down, "{device:w}: Port: {port:d} Link DOWN", Wording::rdma},  // 7.2
    {Kind::link_up, "{device:w}: Port: {port:d} Link ACTIVE", Wording::rdma},  // 7.2
    {Kind::hung_task, "INFO: task {task} blocked for more than {seconds:d} seconds"},
    {Kind::hung_task, "INFO: task {task} blocked in I/O wait for more than {seconds:d} seconds"},  // 7.2
    {Kind::oops, "WARNING: CPU: {:d} PID: {thread:d} at {where}"},
    {Kind::oops, "WARNING: {where}, CPU#{}/{thread}"},  // 7.2
    {Kind::oops, "WARNING: possible {:w} locking {}"},
    {Kind::oops, "WARNING: possible irq lock inversion {}"},
    {Kind::oops, "WARNING: inconsistent lock state"},
    {Kind::oops, "WARNING: suspicious RCU usage"},
    {Kind::oops, "WARNING: {what}", Wording::vague},
    {Kind::oops, "BUG: KASAN: {what}"},
    {Kind::oops, "BUG: KFENCE: {what}"},
    {Kind::oops, "BUG: kernel NULL pointer dereference, {}"},
    {Kind::oops, "BUG: unable to handle page fault {}"},
    {Kind::oops, "BUG: sleeping function called {}"},
    {Kind::oops, "BUG: scheduling while atomic: {}"},
    {Kind::oops, "BUG: {what}", Wording::vague},
    {Kind::oops, "watchdog: BUG: {what}"},
    {Kind::oops, "kernel BUG at {where}"},
    {Kind::oops, "Oops: {what} [#{}"},
    {Kind::oops, "Oops: {what}", Wording::vague},
    {Kind::oops, "Internal error: {what} [#{}"},
    {Kind::oops, "Internal error: {what}", Wording::vague},
    {Kind::oops, "Unable to handle kernel {what}"},
    {Kind::oops, "general protection fault{} [#{}"},
    {Kind::oops, "general protection fault{}", Wording::vague},
    {Kind::oops, "UBSAN: {what}"},
    {Kind::oops, "Kernel panic - not syncing: {what}"},
    {Kind::oops, "INFO: trying to register non-static key"},
    {Kind::oops, "BUG {} ({}): {what}", Wording::vague},
    {Kind::oops_end, "---[ end {}"},
    {Kind::call_trace, "Call Trace:"},
    {Kind::call_trace, "Call trace:"},
    {Kind::oops_place, "RIP: {:w}+0x{}"},
    {Kind::oops_place, "pc : {:w}+0x{}"},
    {Kind::oops_place, "lr : {:w}+0x{}"},
    {Kind::frame, "{function:w}+0x{:w}/0x{:w} [{:w}]"},
    {Kind::frame, "{function:w}+0x{:w}/0x{:w}"},
    {Kind::release, "Linux version {release:w} {}"},
    {Kind::release, "CPU: {:d} {}Comm: {release} #{}"},
    {Kind::release, "Tainted: {:w} {release} #{}"},
    {Kind::release, "Not tainted {release:w} #{}"},
});
// clang-format on

}  // namespace

const WordingTable& core_wordings() {
  static const std::string marker = std::string(kTestMarkerStart) + "{test:w} at {}";
  static const auto rows = [] {
    std::vector<Wording> all{{Kind::test_start, marker}};
    all.insert(all.end(), kWordings.begin(), kWordings.end());
    return all;
  }();
  static const WordingTable table{rows,
                                  "rdma|infiniband|ib_|iw_|bnxt|scsi host|I/O error|MR pool|QP"};
  return table;
}

}  // namespace rdmatrace
