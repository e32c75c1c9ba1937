// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/mlx5/mlx5.h"

#include <array>

namespace rdmatrace::mlx5 {
namespace {

constexpr auto kSupplies = std::to_array<Supply>({
    // The responder's QP gets an event, and the requester's send queue has the key.
    {Evidence::refused_keys},
    {Evidence::failed_invalidations, {Hook::op_poll_cq}},
    {Evidence::full_cqs, {Hook::mlx5_cq_event}},
    // A reset takes the QP's completions out of its CQs.
    {Evidence::queue_contents, {}, Supply::needless},
    {Evidence::firmware_commands, {Hook::mlx5_command}},
    {Evidence::async_events, {Hook::mlx5_srq_event}},
});

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::ack_timeout, "local_ack_timeout_err"},
    {Counted::resent_early, "roce_adp_retrans"},
    {Counted::gap_seen, "out_of_sequence"},
    {Counted::gap_reported, "packet_seq_err implied_nak_seq_err"},
    {Counted::duplicate, "duplicate_request"},
    {Counted::no_receive, "out_of_buffer rnr_nak_retry_err"},
    {Counted::congestion, "np_cnp_sent rp_cnp_handled"},
});

constexpr auto kWaits = std::to_array<Wait>({
    {"mlx5r_umr_post_send_wait mlx5_ib_post_send_wait",
     "the adapter to complete the change of a key"},
    {"cmd_exec wait_func mlx5_cmd_", "the firmware's answer to a command"},
    {"mlx5_ib_drain_ handle_drain_completion", "the completion of the drain's last request"},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "mlx5",
      .module = "mlx5_ib",
      .id = 1,
      .supplies = kSupplies,
      .wordings = wordings(),
      .function_prefixes = "mlx5_ib_ mlx5r_",
      .neighbours = "mlx5_core",
      .waits = kWaits,
      .firmware = &firmware(),
      .early_qp_event = Hook::mlx5_qp_event,
      .counters = kCounters,
      .errors_lack_opcode = true,
      .dead_flush_code = 5,
      .read_dump = read_dump,
  };
  return self;
}

}  // namespace rdmatrace::mlx5
