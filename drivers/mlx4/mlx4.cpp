// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ConnectX-3 and earlier.
#include "analyzers/model/driver.h"

namespace rdmatrace::mlx4 {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::cq_full, "mlx4_core {device:w}: CQ overrun on CQN {cq:w}", Wording::rdma},
});
// clang-format on

constexpr auto kSupplies = std::to_array<Supply>({{Evidence::full_cqs, {Hook::mlx4_cq_event}}});

constexpr auto kCounters = std::to_array<CounterNames>({
    {Counted::ack_timeout, "sq_num_to"},
    {Counted::gap_seen, "rq_num_oos"},
    {Counted::gap_reported, "sq_num_oos"},
    {Counted::duplicate, "rq_num_dup"},
    {Counted::no_receive, "rq_num_rnr sq_num_rnr"},
});

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "mlx4",
      .module = "mlx4_ib",
      .id = 2,
      .supplies = kSupplies,
      .wordings = {kWordings, "mlx4"},
      .function_prefixes = "mlx4_ib_",
      .neighbours = "mlx4_core mlx4_en",
      .counters = kCounters,
      .errors_lack_opcode = true,
  };
  return self;
}

}  // namespace rdmatrace::mlx4
