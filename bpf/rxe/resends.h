// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Requests of rxe that nobody has acknowledged in time.
#pragma once

#include "bpf/network/paths.h"
#include "bpf/rxe/queues.h"

enum { PSN_MASK = 0xffffff };

// The timer is not stopped when all is acknowledged, so most of its calls mean nothing.
ENTER(rxe_resend_timer) {
  struct rxe_qp* qp = CONTAINER(ARG(1, __u64), struct rxe_qp, retrans_timer);
  __u32 position = READ(qp, comp.psn), next = READ(qp, req.psn);
  __u32 open = (next - position) & PSN_MASK;
  bool peer_not_ready =
      bpf_core_field_exists(qp->req.wait_for_rnr_timer) && READ(qp, req.wait_for_rnr_timer);
  if (!open || open > PSN_MASK / 2 || READ(qp, attr.qp_state) != IB_QPS_RTS ||
      READ(qp, resp_pkts.qlen) || peer_not_ready || !within_rate(p))
    return;
  struct ring sq = read_ring(READ(qp, sq.queue));
  struct rxe_send_wqe* oldest = ring_entry(&sq, sq.consumer);
  __u32 mtu = mtu_bytes(READ(qp, attr.path_mtu));
  __u32 rest = READ(oldest, dma.length) - ((position - READ(oldest, first_psn)) & PSN_MASK) * mtu;
  SEND(resend) {
    e->qp = (__u64)FIELD(qp, ibqp);
    e->waited_ns = 4096ULL << READ(qp, attr.timeout) % 32;
    e->position = position;
    e->sent = next;
    e->payload = rest < mtu ? rest : mtu;
    e->opcode = READ(oldest, wr.opcode);
  }
}
