// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What mlx5's own queues hold.
#pragma once

#include "bpf/qp_io.h"

// clang-format off
struct mlx5_buf_list { void* buf; } KERNEL_TYPE;
struct mlx5_frag_buf_ctrl {
  struct mlx5_buf_list* frags;
  __u32 sz_m1;
  __u16 frag_sz_m1, strides_offset;
  __u8 log_stride, log_frag_strides;
} KERNEL_TYPE;
struct mlx5_core_cq { int cqe_sz; __u32 cons_index; } KERNEL_TYPE;
struct mlx5_ib_cq_buf { struct mlx5_frag_buf_ctrl fbc; } KERNEL_TYPE;
struct mlx5_ib_cq {
  struct ib_cq ibcq;
  struct mlx5_core_cq mcq;
  struct mlx5_ib_cq_buf buf;
} KERNEL_TYPE;
struct mlx5_ib_wq { struct mlx5_frag_buf_ctrl fbc; __u32* wr_data; __u32 head, tail; } KERNEL_TYPE;
struct mlx5_ib_qp { struct ib_qp ibqp; struct mlx5_ib_wq sq, rq; } KERNEL_TYPE;

// The adapter's own formats. A request is made of segments, four to an entry of its queue.
struct error_cqe_tail {
  __u8 hardware_syndrome, hardware_type, vendor_syndrome, syndrome;
  __be32 opcode_and_qp;
  __be16 index;
  __u8 signature, kind_and_owner;
};
union segment {
  struct { __be32 index_and_opcode, qp_and_segments, flags, key; } control;
  struct { __be64 address; __be32 key; } remote;
  struct { __be32 length; } data;
};
enum { CQE_REQUESTER_ERROR = 13, CQE_RESPONDER_ERROR, SYNDROME_FLUSH = 5 };
enum { WQE_SEND_INVALIDATE = 0x01, WQE_WRITE = 0x08, WQE_WRITE_IMM, WQE_SEND, WQE_SEND_IMM,
       WQE_READ = 0x10, WQE_COMPARE_SWAP, WQE_FETCH_ADD, WQE_UMR = 0x25 };
// clang-format on

static __always_inline char* queue_entry(struct mlx5_frag_buf_ctrl* queue, __u32 index) {
  index += READ(queue, strides_offset);
  __u64 fragment = index >> READ(queue, log_frag_strides) % 32;
  struct mlx5_buf_list* piece =
      (void*)READ(queue, frags) + fragment * bpf_core_type_size(struct mlx5_buf_list);
  return READ(piece, buf) + ((index & READ(queue, frag_sz_m1)) << READ(queue, log_stride) % 32);
}

static __always_inline union segment read_segment(__u64 queue, __u32 index, __u32 n) {
  union segment segment = {};
  index = (index + n / 4) & READ((struct mlx5_frag_buf_ctrl*)queue, sz_m1);
  bpf_probe_read_kernel(&segment, sizeof(segment),
                        queue_entry((void*)queue, index) + n % 4 * sizeof(segment));
  return segment;
}

// The functions marked __noinline are called in loops; the verifier then checks them once.
// Negative for data that the request carries inline, behind which no segment follows.
__noinline int length_of_segment(__u64 queue, __u32 index, __u32 n) {
  return bpf_ntohl(read_segment(queue, index, n).data.length);
}

__noinline int length_of_request(__u64 queue, __u32 index, __u32 first, __u32 segments) {
  __u32 length = 0;
  for (__u32 n = 1; n < 64 && n < segments; n++) {
    if (n < first) continue;
    int part = length_of_segment(queue, index, n);
    length += part & 0x7fffffff;
    if (part < 0) break;
  }
  return length;
}

static __always_inline __u8 verbs_opcode(__u8 opcode) {
  switch (opcode) {
    case WQE_SEND_INVALIDATE: return IB_WR_SEND_WITH_INV;
    case WQE_WRITE: return IB_WR_RDMA_WRITE;
    case WQE_WRITE_IMM: return IB_WR_RDMA_WRITE_WITH_IMM;
    case WQE_SEND: return IB_WR_SEND;
    case WQE_SEND_IMM: return IB_WR_SEND_WITH_IMM;
    case WQE_READ: return IB_WR_RDMA_READ;
    case WQE_COMPARE_SWAP: return IB_WR_ATOMIC_CMP_AND_SWP;
    case WQE_FETCH_ADD: return IB_WR_ATOMIC_FETCH_AND_ADD;
    default: return RT_OPCODE_UNKNOWN;
  }
}

// A wr_id need not be unique, but the place in the queue is.
static __always_inline void describe_send(struct rt_failed_request_event* e, struct ib_qp* ibqp,
                                          __u8 opcode) {
  struct mlx5_ib_qp* qp = CONTAINER(ibqp, struct mlx5_ib_qp, ibqp);
  __u64 queue = (__u64)&qp->sq.fbc;
  __u32 index = e->index;
  union segment first = read_segment(queue, index, 0);
  e->opcode = verbs_opcode(opcode);
  // The poll has freed the entry, and another CPU may have posted into it.
  if ((bpf_ntohl(first.control.index_and_opcode) & 0xffffff) != (index << 8 | opcode)) return;
  if (opcode == WQE_UMR || opcode == WQE_SEND_INVALIDATE) e->key = bpf_ntohl(first.control.key);
  if (opcode == WQE_UMR) {
    __u32 verb = RT_OPCODE_UNKNOWN;
    bpf_probe_read_kernel(&verb, sizeof(verb),
                          READ(qp, sq.wr_data) + (index & READ(qp, sq.fbc.sz_m1)));
    e->opcode = verb;
    return;
  }
  // Other types have an address segment first.
  if (READ(ibqp, qp_type) != IB_QPT_RC) return;
  bool remote = opcode == WQE_WRITE || opcode == WQE_WRITE_IMM || opcode == WQE_READ;
  if (remote) {
    union segment second = read_segment(queue, index, 1);
    e->iova = bpf_be64_to_cpu(second.remote.address);
    e->key = bpf_ntohl(second.remote.key);
  }
  if (opcode <= WQE_READ)
    e->length =
        length_of_request(queue, index, 1 + remote, bpf_ntohl(first.control.qp_and_segments) % 64);
}

// Returns whether the entry is an error of the QP `only`.
__noinline int send_failed_request(__u64 cq_address, __u32 place, __u64 only, __u64 frame) {
  struct mlx5_ib_cq* cq = (struct mlx5_ib_cq*)cq_address;
  struct error_cqe_tail cqe = {};
  // The driver leaves a CQ's sz_m1 at 63, whatever its size.
  place &= READ(cq, ibcq.cqe);
  bpf_probe_read_kernel(&cqe, sizeof(cqe),
                        queue_entry(&cq->buf.fbc, place) + READ(cq, mcq.cqe_sz) - sizeof(cqe));
  __u8 kind = cqe.kind_and_owner >> 4;
  if ((kind != CQE_REQUESTER_ERROR && kind != CQE_RESPONDER_ERROR) ||
      cqe.syndrome == SYNDROME_FLUSH)
    return 0;
  __u32 opcode_and_qp = bpf_ntohl(cqe.opcode_and_qp);
  struct qp_number number = {(__u64)READ(cq, ibcq.device), opcode_and_qp & 0xffffff};
  struct ib_qp** found = bpf_map_lookup_elem(&shared_qp_nums, &number);
  struct probe probe, *p = &probe;
  if (!found || !open_probe(p, config.light ? RT_HOOK_status_text : RT_HOOK_op_poll_cq, frame))
    return 0;
  struct ib_qp* qp = *found;
  if (only && only != (__u64)qp) return 0;
  struct qp_io* io = find_qp_io(qp);
  if (!io || io->errors > MAX_ERRORS_SENT) return 0;
  __u32 receive_length = io->last_recv.length;
  SEND_ERROR(failed_request) {
    e->qp = (__u64)qp;
    e->index = bpf_ntohs(cqe.index);
    e->syndrome = cqe.syndrome;
    e->hardware_syndrome = cqe.hardware_syndrome;
    if (kind == CQE_REQUESTER_ERROR) {
      e->side = RT_SIDE_SEND;
      describe_send(e, qp, opcode_and_qp >> 24);
    } else {
      e->side = RT_SIDE_RECV;
      e->opcode = RT_OPCODE_UNKNOWN;
      e->length = receive_length;
    }
  }
  return only != 0;
}

// The entries that were just polled are still in the CQ's ring. Where their number is not known,
// the newest error of the QP `only` is the one.
static __always_inline void send_failed_requests(struct ib_cq* ibcq, __u32 polled,
                                                 struct ib_qp* only, __u64 frame) {
  struct mlx5_ib_cq* cq = CONTAINER(ibcq, struct mlx5_ib_cq, ibcq);
  __u32 end = READ(cq, mcq.cons_index);
  for (__u32 i = 0; i < MAX_POLL && i < polled; i++) {
    __u32 place = config.light ? end - 1 - i : end - polled + i;
    if (send_failed_request((__u64)cq, place, (__u64)only, frame)) return;
  }
}

// A process moves these positions in its own memory.
static __always_inline void send_ring_positions(struct probe* p, struct ib_qp* ibqp,
                                                __u32 occasion) {
  struct mlx5_ib_qp* qp = CONTAINER(ibqp, struct mlx5_ib_qp, ibqp);
  if (!find_qp_io(ibqp) || READ(ibqp, qp_type) != IB_QPT_RC) return;
  SEND(qp_counts) {
    e->qp = (__u64)ibqp;
    e->send_completions = READ(qp, sq.tail);
    e->signaled_sends = e->send_completions + (__u32)(READ(qp, sq.head) - e->send_completions);
    e->recv_completions = READ(qp, rq.tail);
    e->recvs = e->recv_completions + (__u32)(READ(qp, rq.head) - e->recv_completions);
    e->whole = e->of_rings = true;
    e->occasion = occasion;
  }
}
