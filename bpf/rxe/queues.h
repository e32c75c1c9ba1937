// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe's work and completion queues. User space polls and posts them without entering the kernel.
#pragma once

#include "bpf/qp_io.h"
#include "bpf/rxe/types.h"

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

// The two forms of a completion differ in how they name the QP, and agree on wr_id and status.
static __always_inline bool is_entry_of(__u64 entry, __u64 qp, bool user) {
  return user ? READ((struct ib_uverbs_wc*)entry, qp_num) == READ((struct ib_qp*)qp, qp_num)
              : (__u64)READ((struct ib_wc*)entry, qp) == qp;
}

enum { SCAN_BATCH = 64, MAX_SCANNED = 4096 };

// The functions marked __noinline are called in loops; the verifier then checks them once.
// They return the QP's entries in the low half of their result, and its flushes in the high.

__noinline int count_entry(__u64 entry, __u64 qp, __u32 user) {
  if (!is_entry_of(entry, qp, user)) return 0;
  return READ((struct ib_wc*)entry, status) == IB_WC_WR_FLUSH_ERR ? 0x10001 : 1;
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
