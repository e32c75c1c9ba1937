// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reliable Datagram Sockets. It drops a connection at any error, and makes a new one.
#include "analyzers/model/protocol.h"

namespace rdmatrace::rds {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::completion, "RDS/IB: send completion on <{}> had status {status:d} ({}), vendor err {vendor_err:d}, {}", Wording::rdma, "owner=rds_rdma,opcode=SEND"},
    {Kind::completion, "RDS/IB: recv completion on <{}> had status {status:d} ({}), vendor err {vendor_err:d}, {}", Wording::rdma, "owner=rds_rdma,opcode=RECV"},
    {Kind::post_failed, "RDS/IB: recv post on {:w} returned {result:d}, {}", Wording::rdma, "owner=rds_rdma,request=receive"},
    {Kind::post_failed, "RDS/IB: ib_post_send failed", Wording::rdma, "owner=rds_rdma,request=send"},
    {Kind::pool_failed, "RDS/IB: {function:w} failed to allocate MR", Wording::rdma, "owner=rds_rdma,side=host"},
    {Kind::call_failed, "RDS/IB: {function:w} failed ({result:d})", Wording::rdma, "owner=rds_rdma"},
});
// clang-format on

constexpr auto kConsumers = std::to_array<Consumer>({{"rds_rdma", "RDS"}});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "rds",
      .title = "RDS",
      .consumers = kConsumers,
      .wordings = {kWordings, "RDS"},
      .function_prefixes = "rds_ib_",
      .neighbours = "rds",
  };
  return self;
}

}  // namespace rdmatrace::rds
