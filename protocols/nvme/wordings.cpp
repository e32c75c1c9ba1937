// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/nvme/nvme.h"

namespace rdmatrace::nvme {
namespace {

using Kind = Message::Kind;

// clang-format off
#define NVME "nvme nvme{instance:d}: "
#define NVMET "side=target,owner=nvmet_rdma"
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::reset, NVME "resetting controller"},
    {Kind::removing, NVME "Removing ctrl: NQN {}"},
    {Kind::creating_queues, NVME "creating {queues:d} I/O queues"},
    {Kind::queues_mapped, NVME "mapped {:d}/{:d}/{:d} default/read/poll queues"},
    {Kind::new_session, NVME "new ctrl: NQN {}"},
    {Kind::recovery, NVME "starting error recovery"},
    {Kind::reconnecting, NVME "Reconnecting in {:d} seconds"},
    {Kind::reconnected, NVME "Successfully reconnected ({:d} attempts)", Wording::rdma},
    {Kind::reconnected, NVME "Successfully reconnected ({}"},  // TCP
    {Kind::reconnect_failed, NVME "Failed reconnect attempt {:d}"},
    {Kind::pool_failed, NVME "failed to initialize MR pool sized {size:d} for QID {qid:d}", Wording::rdma, "side=host"},
    {Kind::pool_failed, NVME "failed to initialize PI MR pool sized {size:d} for QID {qid:d}", Wording::rdma, "side=host,integrity=1"},
    {Kind::pool_empty, NVME "Failed to map data (-11)", Wording::rdma},
    {Kind::timeout, NVME "I/O {tag:d} QID {qid:d} timeout$", Wording::rdma},  // 5.10, 6.1
    {Kind::timeout, NVME "I/O tag {tag:d} ({:w}) opcode {opcode:d} ({}) QID {qid:d} timeout$", Wording::rdma},  // 6.12, 7.2
    {Kind::other_transport, NVME "queue {:d}: timeout {}", Wording::any, "transport=TCP"},  // 5.10, 6.1
    {Kind::other_transport, NVME "I/O tag {:d} ({:w}) type {:d} opcode {}", Wording::any, "transport=TCP"},  // 6.12, 7.2
    {Kind::other_transport, NVME "failed to connect socket: {:d}", Wording::any, "transport=TCP"},
    {Kind::other_transport, NVME "NVME-FC{{{}", Wording::any, "transport=Fibre Channel"},
    {Kind::rejected, NVME "Connect rejected: status {status:d} ({}) nvme status {reason:d} ({})", Wording::rdma},
    {Kind::rejected, NVME "Connect rejected: status {status:d} ({})", Wording::rdma},
    {Kind::cm_failed, NVME "rdma_resolve_addr failed ({result:d})", Wording::rdma, "stage=address"},
    {Kind::cm_failed, NVME "rdma_resolve_route failed ({result:d})", Wording::rdma, "stage=route"},
    {Kind::cm_failed, NVME "rdma_connect_locked failed ({result:d})", Wording::rdma, "stage=handshake"},
    {Kind::connect_failed, NVME "rdma connection establishment failed ({result:d})", Wording::rdma},
    {Kind::connect_failed, NVME "failed to connect queue: {qid:d} ret={result:d}"},
    {Kind::connect_refused, NVME "Connect command failed, error wo/DNR bit: {result:d}"},
    {Kind::connect_refused, NVME "Connect command failed, errno: {result:d}"},  // not 5.10
    {Kind::connect_refused, NVME "Connect command failed: {why}"},
    {Kind::connect_refused, NVME "Connect for subsystem {:w} is not allowed, hostnqn: {}", Wording::any, "why=the host is not allowed"},
    {Kind::connect_refused, NVME "Connect incompatible format: {:d}", Wording::any, "why=an incompatible format"},
    {Kind::connect_refused, NVME "Connect Invalid Data Parameter, cntlid: 65535", Wording::any, "why=the controller id 0xffff is invalid,garbled=1"},
    {Kind::connect_refused, NVME "Connect Invalid {:w} Parameter, {field:w} {}"},
    {Kind::command_failed, NVME "Property Set error: {result:d}, offset {offset:d}", Wording::any, "command=Property Set"},
    {Kind::command_failed, NVME "Property Get error: {result:d}, offset {offset:d}", Wording::any, "command=Property Get"},
    {Kind::command_failed, NVME "Identify Controller failed ({result:d})", Wording::any, "command=Identify"},
    {Kind::command_failed, NVME "failed nvme_keep_alive_end_io error={:d}", Wording::any, "command=Keep Alive"},
    {Kind::completion, NVME "{opcode:w} for CQE {:w} failed with status {} ({status:d})", Wording::rdma},
    {Kind::post_failed, NVME "nvme_rdma_post_send failed with error code {result:d}", Wording::rdma, "request=send"},
    {Kind::post_failed, NVME "nvme_rdma_post_recv failed with error code {result:d}", Wording::rdma, "request=receive"},
    {Kind::post_failed, NVME "Queueing INV WR for rkey {:d} failed ({result:d})", Wording::rdma, "request=local invalidation"},
    {Kind::bogus_invalidation, NVME "Bogus remote invalidation for rkey {key:d}", Wording::rdma},
    {Kind::io_error, "nvme{:w}: {command}({:d}) @ LBA {} (sct {sct:d} / sc {sc:d})"},  // not 5.10
    {Kind::target_progress, "nvmet: creating controller {:d} for subsystem {}"},  // 5.10
    {Kind::target_progress, "nvmet: creating {:w} controller {:d} for subsystem {}"},  // 6.1, 6.12
    {Kind::target_progress, "nvmet: Created {:w} controller {:d} for subsystem {}"},  // 7.2
    {Kind::target_progress, "nvmet_rdma: enabling port {:d} ({:w})", Wording::rdma, "port_enabled=1"},
    {Kind::io_error, "block {disk:w}: no available path - failing I/O"},
    {Kind::keep_alive_expired, "nvmet: ctrl {peer_id:d} keep-alive timer ({seconds:d} seconds) expired", Wording::any, "side=target,module=nvmet_rdma"},
    {Kind::target_dropped, "nvmet: ctrl {peer_id:d} fatal error occurred", Wording::any, "side=target,module=nvmet_rdma"},
    {Kind::target_refused, "nvmet: connect request for invalid subsystem {}", Wording::any, NVMET ",why=it has no such subsystem"},
    {Kind::target_refused, "nvmet: connect by host {:w} for subsystem {:w} not allowed", Wording::any, NVMET ",why=the host is not allowed"},
    {Kind::target_refused, "nvmet: connect attempt for invalid controller ID {:d}", Wording::any, NVMET ",why=the Connect command has an invalid controller id"},
    {Kind::target_refused, "nvmet: could not find controller {:d} for subsys {}", Wording::any, NVMET ",why=it no longer has that controller,forgotten=1"},
    {Kind::target_step_failed, "nvmet_rdma: failed to create_qp ret= {result:d}", Wording::rdma, NVMET},
    {Kind::target_step_failed, "nvmet_rdma: failed to create CQ cqe= {:d} ret= {result:d}", Wording::rdma, NVMET},
    {Kind::target_failed, "nvmet_rdma: nvmet_rdma_alloc_queue: creating RDMA queue failed ({result:d})", Wording::rdma, NVMET},
    {Kind::target_failed, "nvmet_rdma: rdma_accept failed (error code = {result:d})", Wording::rdma, NVMET},
    {Kind::post_failed, "nvmet_rdma: post_recv cmd failed", Wording::rdma, NVMET ",request=receive"},
    {Kind::post_failed, "nvmet_rdma: sending cmd response failed", Wording::rdma, NVMET ",request=reply"},
    {Kind::completion, "nvmet_rdma: {opcode:w} for CQE {:w} failed with status {} ({status:d})", Wording::rdma, NVMET},
    {Kind::completion, "nvmet_rdma: RDMA READ for CQE {:w} failed with status {} ({status:d})", Wording::rdma, NVMET ",opcode=RDMA_READ"},
    {Kind::completion, "nvmet_rdma: RDMA WRITE for CQE failed with status {} ({status:d})", Wording::rdma, NVMET ",opcode=RDMA_WRITE"},
    {Kind::qp_event, "nvmet_rdma: received IB QP event: {} ({event:d})", Wording::rdma, NVMET},
    {Kind::listen_failed, "nvmet_rdma: binding CM ID to {address:w} failed ({result:d})", Wording::rdma,
     NVMET},
    {Kind::listen_failed, "nvmet_rdma: rdma_listen failed ({result:d})", Wording::rdma, NVMET},
});
#undef NVME
#undef NVMET
// clang-format on

// Any string can be an NQN, with blanks and slashes.
constexpr auto kNames = std::to_array<std::string_view>({
    "nvme {:w} new ctrl: NQN \"{nqn}\", {}hostnqn: {nqn2}",
    "nvme {:w} {}ctrl: NQN \"{nqn}\"",
    "nvme {:w} Connect for subsystem {nqn} is not allowed, hostnqn: {nqn2}",
    "nvme {:w} Connect Invalid Data Parameter, {:w} \"{nqn}\"",
    "nvme {:w} Duplicate cntlid {:d} with {:w} subsys {nqn}, rejecting",
    "nvme_fabrics: found same hostnqn {nqn} but different",
    "nvme_fabrics: found same hostid {:w} but different hostnqn {nqn}",
    "nvmet: {} for subsystem {nqn} for NQN {nqn2} T10-PI",
    "nvmet: {} for subsystem {nqn} for NQN {nqn2} with DH-HMAC",
    "nvmet: {} for subsystem {nqn} for NQN {nqn2}, TLS",
    "nvmet: {} for subsystem {nqn} for NQN {nqn2}",
    "nvmet: connect request for invalid subsystem {nqn}",
    "nvmet: connect by host {nqn} for subsystem {nqn2} not allowed",
    "nvmet: could not find controller {:d} for subsys {nqn} / host {nqn2}",
    "nvmet: adding nsid {:d} to subsystem {nqn}",
    "nvmet: failed to open file {path}: (",
    "nvmet: failed to open block device {path}: (",
    "nvmet: Can't set serial number. {serial} is already",
});

}  // namespace

WordingTable wordings() {
  return {kWordings, "nvme", "nvme", "nvme_rdma", {"nvme nvme{instance:d}: "}, kNames};
}

}  // namespace rdmatrace::nvme
