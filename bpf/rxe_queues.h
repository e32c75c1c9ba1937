// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe's work and completion queues. User space polls and posts them without entering the kernel.
#pragma once

#include "bpf/key_history.h"
#include "bpf/network/paths.h"
#include "bpf/pending.h"
#include "bpf/qp_io.h"
#include "bpf/rxe_keys.h"

// The indices lie in memory that user space can write; mask and element size do not.
struct ring {
  __u64 data;
  __u32 producer, consumer, mask, shift;
};

static __always_inline struct ring read_ring(struct rxe_queue* queue) {
  struct rxe_queue_buf* buf = READ(queue, buf);
  return (struct ring){(__u64)buf + bpf_core_field_offset(buf->data), READ(buf, producer_index),
                       READ(buf, consumer_index), READ(queue, index_mask),
                       READ(queue, log2_elem_size) % 32};
}

static __always_inline __u32 ring_used(const struct ring* ring) {
  return (ring->producer - ring->consumer) & ring->mask;
}

static __always_inline void* ring_entry(const struct ring* ring, __u32 index) {
  return (void*)(ring->data + ((__u64)(index & ring->mask) << ring->shift));
}

enum { SCAN_BATCH = 64, MAX_SCANNED = 4096 };

// The functions marked __noinline are called in loops; the verifier then checks them once.
// They return the QP's entries in the low half of their result, and its flushes in the high.

// The two forms of a completion differ in how they name the QP, and agree on the status.
__noinline int count_entry(__u64 entry, __u64 qp, __u32 user) {
  bool its = user ? READ((struct ib_uverbs_wc*)entry, qp_num) == READ((struct ib_qp*)qp, qp_num)
                  : (__u64)READ((struct ib_wc*)entry, qp) == qp;
  return !its ? 0 : READ((struct ib_wc*)entry, status) == IB_WC_WR_FLUSH_ERR ? 0x10001 : 1;
}

__noinline int count_batch(__u64 cq, __u64 qp, __u32 first, __u32 end) {
  struct ring ring = read_ring(READ((struct rxe_cq*)cq, queue));
  bool user = READ((struct rxe_cq*)cq, is_user);
  int counts = 0;
  for (__u32 i = 0; i < SCAN_BATCH && first + i < end; i++)
    counts += count_entry((__u64)ring_entry(&ring, first + i), qp, user);
  return counts;
}

// Inlined twice, its loop would be checked for each pair of lengths.
__noinline int count_cq(__u64 cq, __u64 qp, __u32 start, __u32 used) {
  int counts = 0;
  for (__u32 i = 0; i < MAX_SCANNED && i < used; i += SCAN_BATCH)
    counts += count_batch(cq, qp, start + i, start + used);
  return counts;
}

static __always_inline void scan_cq(struct rxe_cq* cq, struct ib_qp* qp, __u32* entries,
                                    __u32* flushes, __u32* unscanned) {
  struct ring ring = read_ring(READ(cq, queue));
  __u32 used = ring_used(&ring);
  if (used > MAX_SCANNED) *unscanned += used - MAX_SCANNED;
  __u32 counts = count_cq((__u64)cq, (__u64)qp, ring.consumer & ring.mask, used);
  *entries = counts & 0xffff;
  *flushes = counts >> 16;
}

static __always_inline void send_queues(struct probe* p, struct ib_qp* ibqp, __u32 occasion) {
  struct rxe_qp* qp = CONTAINER(ibqp, struct rxe_qp, ibqp);
  SEND(rxe_queues) {
    struct ring sq = read_ring(READ(qp, sq.queue));
    e->sq_size = READ(qp, sq.max_wr);
    e->sq_used = ring_used(&sq);
    e->sq_unsent = (sq.producer - READ(qp, req.wqe_index)) & sq.mask;
    struct ring rq = read_ring(READ(qp, rq.queue));
    e->rq_size = READ(qp, rq.max_wr);
    e->rq_used = ring_used(&rq);
    e->qp = (__u64)ibqp;
    e->state = READ(qp, attr.qp_state);
    e->dest_qp_num = READ(qp, attr.dest_qp_num);
    e->occasion = occasion;
    struct rxe_cq *send_cq = READ(qp, scq), *recv_cq = READ(qp, rcq);
    scan_cq(send_cq, ibqp, &e->in_send_cq, &e->flushes_in_send_cq, &e->unscanned);
    if (recv_cq != send_cq)
      scan_cq(recv_cq, ibqp, &e->in_recv_cq, &e->flushes_in_recv_cq, &e->unscanned);
  }
}

// The target of finish_with_queues().
SEC("kprobe") int continue_with_queues(struct pt_regs* regs) {
  struct probe p;
  __u32 zero = 0;
  struct inspection* request = bpf_map_lookup_elem(&shared_inspect, &zero);
  if (request && open_probe(&p, request->hook, PT_REGS_SP(regs)))
    send_queues(&p, (struct ib_qp*)request->object, request->detail);
  return 0;
}

// Arguments: QP, occasion.
ON_REQUEST(inspect_qp) {
  if (!on_rxe((struct ib_qp*)args[0])) return 0;
  struct rxe_qp* qp = CONTAINER(args[0], struct rxe_qp, ibqp);
  struct ib_qp_attr* attr = FIELD(qp, attr);
  // First, since the path tells which QP of that number is the peer.
  if (args[1] == RT_AT_START && READ(attr, dest_qp_num)) {
    SEND(qp_path) {
      e->qp = args[0];
      describe_path(e, attr);
      e->timeout = READ(attr, timeout);
      e->retry_cnt = READ(attr, retry_cnt);
    }
  }
  send_queues(p, (struct ib_qp*)args[0], args[1]);
  return 0;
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
  __u32 status = READ(wc, status);
  if (status == IB_WC_SUCCESS && !config.io) return;
  struct ib_qp* qp = find_user_qp(cq, wc);
  if (status == IB_WC_SUCCESS) {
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

// The kernel's own completions are seen in poll_cq, as on any driver.
ENTER(rxe_cq_post) {
  struct rxe_cq* cq = ARG(1, struct rxe_cq*);
  remember(p, (struct rt_pending){{(__u64)cq, ARG(2, __u64)}});
  if (READ(cq, is_user)) note_user_completion(p, cq, ARG(2, struct ib_uverbs_wc*));
}

LEAVE(rxe_cq_post) {
  struct rt_pending call;
  if (!recall(p, &call) || RETURNED(int) != -EBUSY || !within_rate(p)) return;
  struct rxe_cq* cq = (struct rxe_cq*)call.args[0];
  struct ib_qp* qp = READ(cq, is_user) ? find_user_qp(cq, (struct ib_uverbs_wc*)call.args[1])
                                       : READ((struct ib_wc*)call.args[1], qp);
  SEND_ERROR(cq_full) {
    e->cq = (__u64)FIELD(cq, ibcq);
    e->qp = (__u64)qp;
    e->capacity = READ(cq, queue, index_mask);
  }
}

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

// When a request fails before it is sent, a newer rxe flushes it like the others. Its true
// status is only in the send queue, just behind the requester's position.
ENTER(rxe_qp_error) {
  struct rxe_qp* qp = ARG(1, struct rxe_qp*);
  struct ib_qp* ibqp = FIELD(qp, ibqp);
  struct ring sq = read_ring(READ(qp, sq.queue));
  __u32 index = READ(qp, req.wqe_index) - 1;
  struct rxe_send_wqe* wqe = ring_entry(&sq, index);
  __u32 status = READ(wqe, status), opcode = READ(wqe, wr.opcode), key = 0;
  bool queued = ((index - sq.consumer) & sq.mask) < ring_used(&sq);
  if (!queued || READ(wqe, state) != wqe_state_error || status == IB_WC_SUCCESS ||
      status == IB_WC_WR_FLUSH_ERR)
    return send_buffer_of_consumed(qp, &sq);
  send_buffer_of_request(ibqp, wqe);
  if (opcode == IB_WR_REG_MR) key = READ(wqe, wr.wr.reg.key);
  if (opcode == IB_WR_LOCAL_INV) key = READ(wqe, wr.ex.invalidate_rkey);
  // A bad key may not lead to its MR.
  __u32 mr_key = opcode == IB_WR_REG_MR ? READ(wqe, wr.wr.reg.mr, lkey) : key;
  if (key) send_key_history(p->hook, (__u64)READ(ibqp, device), mr_key);
  SEND_ERROR(completion) {
    e->qp = (__u64)ibqp;
    e->wr_id = READ(wqe, wr.wr_id);
    e->length = key ? 0 : READ(wqe, dma.length);
    e->key = key;
    e->side = RT_SIDE_SEND;
    e->opcode = opcode;
    e->status = status;
  }
}
