// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ConnectX-4 and later.
#include "analyzers/model/driver.h"

namespace rdmatrace::mlx5 {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::completion, "infiniband {device:w}: {:w}:(pid {:d}): WC error: {status:d}, Message: {}", Wording::rdma},  // not 5.10
    {Kind::cq_full, "mlx5_core {device:w}: {:w}:(pid {:d}): CQ error on CQN {cq:d}, syndrome 0x1$", Wording::rdma},
});
// clang-format on

}  // namespace

const Driver& driver() {
  static const Driver self{
      .name = "mlx5",
      .module = "mlx5_ib",
      .id = 1,
      .wordings = {kWordings, "mlx5"},
      .function_prefixes = "mlx5_ib_",
  };
  return self;
}

}  // namespace rdmatrace::mlx5
