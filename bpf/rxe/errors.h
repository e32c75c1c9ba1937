// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What rxe's structures hold when it moves a QP to ERR.
#pragma once

#include "bpf/rxe/keys.h"
#include "bpf/rxe/queues.h"

// rxe has either status for a bad buffer, and the first for other faults too.
static __always_inline bool is_of_buffer(__u32 status) {
  return status == IB_WC_LOC_QP_OP_ERR || status == IB_WC_LOC_PROT_ERR;
}

static __always_inline void send_buffer_of_request(struct ib_qp* qp, struct rxe_send_wqe* wqe) {
  __u32 status = READ(wqe, status), opcode = READ(wqe, wr.opcode);
  bool written = opcode >= IB_WR_RDMA_READ && opcode <= IB_WR_ATOMIC_FETCH_AND_ADD;
  bool gathers = (opcode < IB_WR_RDMA_READ || opcode == IB_WR_SEND_WITH_INV) &&
                 !(READ(wqe, wr.send_flags) & IB_SEND_INLINE);
  if (written ? status == IB_WC_LOC_PROT_ERR : gathers && is_of_buffer(status))
    send_bad_buffer(qp, FIELD(wqe, dma), written);
}

// A request that has got its error completion has been consumed by now.
static __always_inline void send_buffer_of_consumed(struct rxe_qp* qp, const struct ring* sq) {
  struct ring rq = read_ring(READ(qp, rq.queue));
  struct rxe_recv_wqe* recv = ring_entry(&rq, rq.consumer - 1);
  if (is_of_buffer(READ(qp, resp.status)) && !READ(qp, ibqp.srq))
    send_bad_buffer(FIELD(qp, ibqp), FIELD(recv, dma), true);
  else
    send_buffer_of_request(FIELD(qp, ibqp), ring_entry(sq, sq->consumer - 1));
}

static __always_inline bool is_error(__u32 status) {
  return status != IB_WC_SUCCESS && status != IB_WC_WR_FLUSH_ERR;
}

static __always_inline void send_failed_send(struct probe* p, struct ib_qp* qp,
                                             struct rxe_send_wqe* wqe) {
  __u32 opcode = READ(wqe, wr.opcode), key = 0;
  if (opcode == IB_WR_REG_MR) key = READ(wqe, wr.wr.reg.key);
  if (opcode == IB_WR_LOCAL_INV) key = READ(wqe, wr.ex.invalidate_rkey);
  // A bad key may not lead to its MR.
  __u32 mr_key = opcode == IB_WR_REG_MR ? READ(wqe, wr.wr.reg.mr, lkey) : key;
  if (key) send_key_history(p->hook, (__u64)READ(qp, device), mr_key);
  SEND_ERROR(completion) {
    e->qp = (__u64)qp;
    e->wr_id = READ(wqe, wr.wr_id);
    e->length = key ? 0 : READ(wqe, dma.length);
    e->key = key;
    e->side = RT_SIDE_SEND;
    e->opcode = opcode;
    e->status = READ(wqe, status);
  }
}

enum { LAST_ENTRIES = 16 };

// An entry stays in its CQ's ring when it is polled. Not inlined, so that it is checked once.
__noinline __u64 find_completion(__u64 cq, __u64 qp, __u32 status) {
  struct ring ring = read_ring(READ((struct rxe_cq*)cq, queue));
  bool user = READ((struct rxe_cq*)cq, is_user);
  for (__u32 age = 1; age <= LAST_ENTRIES; age++) {
    struct ib_wc* entry = ring_entry(&ring, ring.producer - age);
    if (READ(entry, status) == status && is_entry_of((__u64)entry, qp, user)) return (__u64)entry;
  }
  return 0;
}

// The responder does not keep whether its error has cost a receive; the CQ shows that.
static __always_inline void send_responder_error(struct probe* p, struct rxe_qp* qp) {
  __u32 status = READ(qp, resp.status);
  __u8 syndrome = READ(qp, resp.aeth_syndrome);
  if (!is_error(status)) return;
  // Only a send's invalidation fails without a NAK. Its key went with the packet.
  if (status == IB_WC_REM_INV_REQ_ERR && !is_refusal(syndrome))
    send_failed_invalidation(p, qp, 0, -EINVAL);
  __u64 entry = find_completion((__u64)READ(qp, rcq), (__u64)FIELD(qp, ibqp), status);
  if (entry) {
    struct ring rq = read_ring(READ(qp, rq.queue));
    struct rxe_recv_wqe* recv = ring_entry(&rq, rq.consumer - 1);
    SEND_ERROR(completion) {
      e->qp = (__u64)FIELD(qp, ibqp);
      e->wr_id = READ((struct ib_wc*)entry, wr_id);
      if (READ(recv, wr_id) == e->wr_id) e->length = READ(recv, dma.length);
      e->side = RT_SIDE_RECV;
      e->opcode = RT_OPCODE_UNKNOWN;
      e->status = status;
    }
  }
  if (is_refusal(syndrome)) send_nak(p, qp, syndrome, NULL);
}

// When a request fails before it is sent, a newer rxe flushes it like the others. Its true
// status is only in the send queue, just behind the requester's position.
ENTER(rxe_qp_error) {
  struct rxe_qp* qp = ARG(1, struct rxe_qp*);
  struct ib_qp* ibqp = FIELD(qp, ibqp);
  struct ring sq = read_ring(READ(qp, sq.queue));
  __u32 index = READ(qp, req.wqe_index) - 1;
  struct rxe_send_wqe* wqe = ring_entry(&sq, index);
  bool queued = ((index - sq.consumer) & sq.mask) < ring_used(&sq);
  // A modify has set the state already.
  bool unseen = config.light && READ(qp, attr.qp_state) != IB_QPS_ERR;
  if (queued && READ(wqe, state) == wqe_state_error && is_error(READ(wqe, status))) {
    send_buffer_of_request(ibqp, wqe);
  } else {
    send_buffer_of_consumed(qp, &sq);
    if (!unseen) return;
    wqe = ring_entry(&sq, sq.consumer - 1);
    if (!is_error(READ(wqe, status))) return send_responder_error(p, qp);
  }
  if (unseen && READ(wqe, wr.opcode) == IB_WR_LOCAL_INV)
    send_failed_invalidation(p, qp, READ(wqe, wr.ex.invalidate_rkey), -EINVAL);
  send_failed_send(p, ibqp, wqe);
}
