// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/rxe/rxe.h"

namespace rdmatrace::rxe {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    // Only the rxe of 6.12 and 7.2 names its objects.
    {Kind::completion, "{device:w}: qp#{qp:d} do_complete: non-flush error status = {status:d}", Wording::rdma, "opcode=RECV"},
    {Kind::completion, "{device:w}: qp#{qp:d} {:w}: non-flush error status = {status:d}", Wording::rdma},
    {Kind::modify_failed, "{device:w}: qp#{qp:d} rxe_modify_qp: returned err = {result:d}", Wording::rdma},
    {Kind::post_failed, "{device:w}: qp#{qp:d} {:w}: qp not ready to send", Wording::rdma, "request=send,not_ready=1"},
    {Kind::post_failed, "{device:w}: qp#{qp:d} {:w}: qp not ready to post recv", Wording::rdma, "request=receive,not_ready=1"},
    {Kind::cq_full, "{device:w}: cq#{cq:d} {:w}: queue full", Wording::rdma},
    {Kind::modify_failed, "rdma_rxe: invalid mask or state for qp", Wording::rdma},  // 5.10
    {Kind::invalidation_failed, "rdma_rxe: Bad rkey {key:d} invalidation", Wording::rdma},  // 5.10
    {Kind::invalidation_failed, "rdma_rxe: No mr for key {key:d}", Wording::rdma},  // 5.10
    {Kind::invalidation_failed, "rdma_rxe: rxe_invalidate_mr: No MR for key {key:d}", Wording::rdma},  // 6.1
    {Kind::invalidation_failed, "rdma_rxe: rxe_invalidate_mr: wr key ({key:d}) doesn't match mr key ({current_key:d})", Wording::rdma},  // 6.1
    {Kind::invalidation_failed, "rdma_rxe: rxe_invalidate_mr: rkey ({key:d}) doesn't match mr->{:w} ({current_key:d})", Wording::rdma},  // 5.14 to 5.18
    {Kind::link_down, "infiniband {device:w}: set down", Wording::rdma},
    {Kind::link_up, "infiniband {device:w}: set active", Wording::rdma},
    {Kind::call_failed, "{device:w}: {:w}#{:d} {function:w}: returned err = {result:d}", Wording::rdma},
});
// clang-format on

}  // namespace

WordingTable wordings() {
  return {kWordings, "rxe", "", "", {"{device:w}: qp#{qp:d} ", "{device:w}: cq#{cq:d} "}};
}

}  // namespace rdmatrace::rxe
