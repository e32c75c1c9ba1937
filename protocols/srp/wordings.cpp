// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/srp/srp.h"

namespace rdmatrace::srp {
namespace {

using Kind = Message::Kind;

// clang-format off
#define SRP "scsi host{instance:d}: ib_srp: "
#define SRPT "side=target,owner=ib_srpt"
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::new_session, SRP "new target: {}", Wording::rdma},
    {Kind::reconnected, SRP "reconnect succeeded", Wording::rdma},
    {Kind::pool_failed, SRP "FR pool allocation failed ({result:d})", Wording::rdma, "side=host,owner=ib_srp"},
    {Kind::rejected, SRP "SRP LOGIN REJECTED, reason {reason:d}", Wording::rdma},
    {Kind::rejected, SRP "SRP LOGIN from {:w} to {:w} REJECTED, reason {reason:d}", Wording::rdma},
    {Kind::rejected, "scsi host{instance:d}: REJ reason {status:d}", Wording::rdma},
    {Kind::rejected, "scsi host{instance:d}: REJ reason: stale connection", Wording::rdma, "status=10"},
    {Kind::rejected, "scsi host{instance:d}: REJ reason: IB_CM_REJ_PORT_REDIRECT", Wording::rdma, "status=25"},
    {Kind::rejected, "scsi host{instance:d}: REJ reason: IB_CM_REJ_DUPLICATE_LOCAL_COMM_ID", Wording::rdma, "status=30"},
    {Kind::rejected, "scsi host{instance:d}: REJ reason: IB_CM_REJ_CONSUMER_DEFINED, {}", Wording::rdma, "status=28"},
    {Kind::rejected, SRP "SRP_LOGIN_REJ: requested max_it_iu_len too large", Wording::rdma, "reason=0x10002"},
    {Kind::cm_failed, SRP "Got failed path rec status {result:d}", Wording::rdma, "stage=route"},
    {Kind::cm_failed, SRP "Path record query failed{}", Wording::rdma, "stage=route"},
    {Kind::cm_failed, SRP "Path resolution failed", Wording::rdma, "stage=route"},
    {Kind::connect_failed, SRP "Connection {:d}/{:d} to {:w} failed", Wording::rdma},
    {Kind::completion, SRP "failed {opcode} status {} ({status:d}) for CQE {:w}", Wording::rdma},
    {Kind::post_failed, SRP "Send failed", Wording::rdma, "request=send"},
    {Kind::post_failed, SRP "Recv failed with error code {result:d}", Wording::rdma, "request=receive"},
    {Kind::target_progress, "ib_srpt Received SRP_LOGIN_REQ with {}", Wording::rdma},
    {Kind::target_refused, "ib_srpt rejected SRP_LOGIN_REQ because {why}", Wording::rdma, SRPT},
    {Kind::target_refused, "ib_srpt Rejected login for initiator {}", Wording::rdma, SRPT ",why=it has no ACL for the initiator"},
    {Kind::completion, "ib_srpt receiving failed for ioctx {:w} with status {status:d}", Wording::rdma, SRPT ",opcode=RECV"},
    {Kind::completion, "ib_srpt sending response for ioctx {:w} failed with status {status:d}", Wording::rdma, SRPT ",opcode=SEND"},
    {Kind::completion, "ib_srpt RDMA_READ for ioctx {:w} failed with status {status:d}", Wording::rdma, SRPT ",opcode=RDMA_READ"},
    {Kind::timeout, "scsi host{instance:d}: SRP abort called", Wording::rdma},
    {Kind::post_failed, SRP "Queueing INV WR for rkey {:d} failed ({result:d})", Wording::rdma,
     "request=local invalidation"},
    {Kind::post_failed, SRP "unable to post response: {result:d}", Wording::rdma, "request=reply"},
    {Kind::post_failed, "ib_srpt {:w}: sending cmd response failed for tag {:d} ({result:d})",
     Wording::rdma, SRPT ",request=reply"},
    {Kind::call_failed, SRP "Failed to map data ({result:d})", Wording::rdma, "function=srp_map_data"},
    {Kind::listen_failed, "ib_srpt rdma_listen() failed: {result:d}", Wording::rdma, SRPT},
});
#undef SRP
#undef SRPT
// clang-format on

}  // namespace

WordingTable wordings() { return {kWordings, "srp", "scsi host", "ib_srp"}; }

}  // namespace rdmatrace::srp
