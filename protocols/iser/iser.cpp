// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// iSCSI over RDMA.
#include "analyzers/model/protocol.h"

namespace rdmatrace::iser {
namespace {

using Kind = Message::Kind;

// clang-format off
#define ISERT "side=target,owner=ib_isert"
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::pool_failed, "iser: {function:w}: Failed to allocate ib_fast_reg_mr err={result:d}", Wording::rdma, "side=host,owner=ib_iser"},
    {Kind::completion, "iser: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", Wording::rdma, "owner=ib_iser"},
    {Kind::post_failed, "iser: {:w}: ib_post_send failed, ret:{result:d} opcode:{:d}", Wording::rdma, "owner=ib_iser,request=send"},
    {Kind::post_failed, "iser: {:w}: ib_post_recv failed ret={result:d}", Wording::rdma, "owner=ib_iser,request=receive"},
    {Kind::completion, "isert: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", Wording::rdma, ISERT},
    {Kind::post_failed, "isert: {:w}: ib_post_send failed with {result:d}", Wording::rdma, ISERT ",request=send"},
    {Kind::post_failed, "isert: {:w}: ib_post_recv() failed with ret: {result:d}", Wording::rdma, ISERT ",request=receive"},
    {Kind::qp_event, "iser: {:w}: qp event {} ({event:d})", Wording::rdma, "owner=ib_iser"},
    {Kind::qp_event, "isert: isert_qp_event_callback: {} ({event:d}): conn {:w}", Wording::rdma, ISERT},
    {Kind::listen_failed, "isert: {:w}: rdma_bind_addr() failed: {result:d}", Wording::rdma, ISERT},
    {Kind::listen_failed, "isert: {:w}: rdma_listen() failed: {result:d}", Wording::rdma, ISERT},
});
#undef ISERT
// clang-format on

constexpr auto kInitiatorSupplies = std::to_array<Supply>({
    {Evidence::qp_events, {Hook::iser_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
});

// The target polls in a worker.
constexpr auto kTargetSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {}, Supply::needless},
    {Evidence::qp_events, {Hook::isert_qp_event}},
    {Evidence::failed_completions, {}, Supply::needless},
});

constexpr auto kConsumers = std::to_array<Consumer>({
    {"ib_iser", "iSER initiator", kInitiatorSupplies},
    {"ib_isert", "iSER target", kTargetSupplies},
});

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "iser",
      .title = "iSER",
      .consumers = kConsumers,
      .wordings = {kWordings, "iser"},
      .function_prefixes = "iser_ isert_",
  };
  return self;
}

}  // namespace rdmatrace::iser
