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

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "mlx5",
      .module = "mlx5_ib",
      .id = 1,
      .supplies = kSupplies,
      .wordings = wordings(),
      .function_prefixes = "mlx5_ib_ mlx5r_",
      .firmware = &firmware(),
      .errors_lack_opcode = true,
      .dead_flush_code = 5,
      .read_dump = read_dump,
  };
  return self;
}

}  // namespace rdmatrace::mlx5
