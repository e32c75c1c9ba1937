// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The transport of RNBD.
#include "analyzers/model/protocol.h"

namespace rdmatrace::rtrs {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::pool_failed, "rtrs_client L{:d}: Failed to alloc clt_path->max_pages_per_mr {}", Wording::rdma, "owner=rtrs_client,side=host"},
    {Kind::completion, "rtrs_client L{:d}: <{}>: Failed {opcode:w}: {status_text}", Wording::rdma, "owner=rtrs_client"},
    {Kind::completion, "rtrs_client L{:d}: <{}>: RDMA failed: {status_text}", Wording::rdma, "owner=rtrs_client"},
    {Kind::completion, "rtrs_server L{:d}: <{}>: {status_text} (wr_cqe: {}", Wording::rdma, "owner=rtrs_server,side=target"},
    {Kind::call_failed, "rtrs_core L{:d}: <{}>: HB missed max reached.", Wording::rdma, "owner=rtrs_core,function=the heartbeat,result=-110"},
    {Kind::call_failed, "rtrs_client L{:d}: <{}>: Connect rejected: status {:d} ({}), rtrs errno {result:d}", Wording::rdma, "owner=rtrs_client,function=the connect"},
});
// clang-format on

constexpr auto kConsumers = std::to_array<Consumer>(
    {{"rtrs_client", "RTRS client"}, {"rtrs_server", "RTRS server"}, {"rtrs_core", "RTRS"}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "rtrs",
      .title = "RTRS",
      .consumers = kConsumers,
      .wordings = {kWordings, "rtrs"},
      .function_prefixes = "rtrs_",
  };
  return self;
}

}  // namespace rdmatrace::rtrs
