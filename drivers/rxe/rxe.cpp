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
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "rxe",
      .module = "rdma_rxe",
      .id = 14,
      .supplies = kSupplies,
      .wordings = wordings(),
      .function_prefixes = "rxe_",
      .names_dropped_completions = true,
  };
  return self;
}

}  // namespace rdmatrace::rxe
