// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe's functions that healthy I/O passes too.
#pragma once

#include "bpf/io/completions.h"
#include "bpf/pending.h"
#include "bpf/rxe/keys.h"
#include "bpf/rxe/queues.h"

// The key check itself is inlined. Here its verdict is known, the packet is still queued, and
// good traffic passes once a message and not once a packet.
ENTER(rxe_ack) {
  __u8 syndrome = PLAIN_ARG(6, __u8);
  if (syndrome < AETH_NAK_SEQUENCE) return;
  struct rxe_qp* qp = ARG(1, struct rxe_qp*);
  if (syndrome == AETH_NAK_SEQUENCE && within_rate(p)) {
    SEND(gap) { e->qp = (__u64)FIELD(qp, ibqp); }
  }
  if (!is_refusal(syndrome)) return;
  struct sk_buff* skb = READ(qp, req_pkts.next);
  send_nak(p, qp, syndrome, FIELD(skb, cb));
}

CARRY(rxe_invalidate_mr, ARG(1, __u64), ARG(2, __u32))

LEAVE(rxe_invalidate_mr) {
  struct rt_pending call;
  if (RECALL_IF(rxe_invalidate_mr, RETURNED(int), &call) && within_rate(p))
    send_failed_invalidation(p, (struct rxe_qp*)call.args[0], call.args[1], RETURNED(int));
}

static __always_inline struct ib_qp* find_user_qp(struct rxe_cq* cq, struct ib_uverbs_wc* wc) {
  struct qp_number number = {(__u64)READ(cq, ibcq.device), READ(wc, qp_num)};
  struct ib_qp** qp = bpf_map_lookup_elem(&shared_qp_nums, &number);
  return qp ? *qp : NULL;
}

// A failed completion has no opcode or length, but its request was consumed just before.
static __always_inline void describe_request(struct rt_completion_event* e, struct rxe_qp* qp) {
  struct ring sq = read_ring(READ(qp, sq.queue));
  struct rxe_send_wqe* send = ring_entry(&sq, sq.consumer - 1);
  struct ring rq = read_ring(READ(qp, rq.queue));
  struct rxe_recv_wqe* recv = ring_entry(&rq, rq.consumer - 1);
  if (READ(send, wr.wr_id) == e->wr_id && READ(send, status) == e->status) {
    e->side = RT_SIDE_SEND;
    e->opcode = READ(send, wr.opcode);
    e->length = READ(send, dma.length);
  } else if (READ(qp, resp.status) == e->status) {
    e->side = RT_SIDE_RECV;
    if (READ(recv, wr_id) == e->wr_id) e->length = READ(recv, dma.length);
  }
}

static __always_inline void note_user_completion(struct probe* p, struct rxe_cq* cq,
                                                 struct ib_uverbs_wc* wc) {
  __u32 status = PEEK(wc, status);
  if (status == IB_WC_SUCCESS && !config.timing) return;
  struct ib_qp* qp = find_user_qp(cq, wc);
  if (status == IB_WC_SUCCESS) {
    count_request((__u64)qp, RT_STAGE_WIRE, 1, READ(wc, byte_len));
    if (!config.io) return;
    SEND_IO(completion) {
      e->qp = (__u64)qp;
      e->wr_id = READ(wc, wr_id);
      e->length = READ(wc, byte_len);
      e->side = READ(wc, opcode) & IB_WC_RECV ? RT_SIDE_RECV : RT_SIDE_SEND;
      e->opcode = RT_OPCODE_UNKNOWN;
    }
    return;
  }
  if (!qp || !count_failed_completion(find_qp_io(qp), status)) return;
  SEND_TO(&shared_control, completion, status == IB_WC_WR_FLUSH_ERR ? 0 : RT_URGENT) {
    e->qp = (__u64)qp;
    e->wr_id = READ(wc, wr_id);
    e->status = status;
    e->vendor_err = READ(wc, vendor_err);
    e->opcode = RT_OPCODE_UNKNOWN;
    if (status != IB_WC_WR_FLUSH_ERR) describe_request(e, CONTAINER(qp, struct rxe_qp, ibqp));
  }
}

static __always_inline void note_kernel_completion(struct probe* p, __u64 address) {
  __s32 distance = config.stand_in;
  if (!distance) return;
  VIEW(struct ib_wc, wc, address);
  struct ib_qp* qp = wc->qp;
  struct qp_io* io = find_qp_io(qp);
  struct ib_device* device = io ? (struct ib_device*)io->number.device : READ(qp, device);
  if (IS_OP_OF(PROBED_ADDRESS + distance, device, poll_cq)) note_completion(p, wc, qp, io);
}

ARGUMENTS(rxe_cq_post, ARG(1, __u64), ARG(2, __u64))

// Every completion passes here, so rxe's own poll needs no probe, and an empty one costs nothing.
ENTER(rxe_cq_post) {
  struct rxe_cq* cq = PLAIN_ARG(1, struct rxe_cq*);
  __u64 wc = PLAIN_ARG(2, __u64);
  REMEMBER((__u64)cq, wc);
  if (PEEK(cq, is_user))
    note_user_completion(p, cq, (struct ib_uverbs_wc*)wc);
  else
    note_kernel_completion(p, wc);
}

LEAVE_IF(rxe_cq_post, RETURNED(int) == -EBUSY) {
  if (!within_rate(p)) return;
  struct rxe_cq* cq = (struct rxe_cq*)call->args[0];
  struct ib_qp* qp = READ(cq, is_user) ? find_user_qp(cq, (struct ib_uverbs_wc*)call->args[1])
                                       : READ((struct ib_wc*)call->args[1], qp);
  SEND_ERROR(cq_full) {
    e->cq = (__u64)FIELD(cq, ibcq);
    e->qp = (__u64)qp;
    e->capacity = READ(cq, queue, index_mask);
  }
}
