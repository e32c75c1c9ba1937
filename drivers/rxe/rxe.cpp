// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/rxe/rxe.h"

namespace rdmatrace::rxe {
namespace {

constexpr auto kSupplies = std::to_array<Supply>({
    {Evidence::refused_keys, {Hook::rxe_ack}},
    {Evidence::failed_invalidations, {Hook::rxe_invalidate_mr}},
    {Evidence::full_cqs, {Hook::rxe_cq_post}},
    {Evidence::queue_contents, {Hook::rxe_cq_post}},
    // A process rings its doorbell through the kernel.
    {Evidence::process_posts},
    {Evidence::process_completions, {Hook::rxe_cq_post}},
    {Evidence::hidden_errors, {Hook::rxe_qp_error}},
    {Evidence::true_states, {Hook::check_transition}},
    {Evidence::firmware_commands, {}, Supply::needless},
    {Evidence::async_events, {}, Supply::needless},
    {Evidence::resends, {Hook::rxe_resend_timer}},
});

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::resent, "completer_retry_err"},
    {Counted::gap_seen, "out_of_seq_request"},
    {Counted::gap_reported, "rcvd_seq_err"},
    {Counted::duplicate, "duplicate_request"},
    {Counted::no_receive, "send_rnr_err rcvd_rnr_err"},
    {Counted::send_failed, "send_err"},
    {Counted::sent, "sent_pkts"},
    {Counted::received, "rcvd_pkts"},
});

constexpr auto kWaits = std::to_array<Wait>(
    {{"rxe_cleanup", "the last reference of an rxe object, which a queued packet may hold"}});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "rxe",
      .module = "rdma_rxe",
      .id = 14,
      .supplies = kSupplies,
      .wordings = wordings(),
      .function_prefixes = "rxe_",
      .waits = kWaits,
      .counters = kCounters,
      .shows_network_as_own_fault = true,
      .names_dropped_completions = true,
  };
  return self;
}

}  // namespace rdmatrace::rxe
