// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only mlx5's own objects show: events as they arrive, and failed requests.
#include "bpf/async_events.h"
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
struct mlx5_core_srq { __u32 srqn; } KERNEL_TYPE;
struct mlx5_ib_srq { struct ib_srq ibsrq; struct mlx5_core_srq msrq; } KERNEL_TYPE;
struct mlx5_ib_wq { struct mlx5_frag_buf_ctrl fbc; __u32* wr_data; } KERNEL_TYPE;
struct mlx5_ib_qp { struct ib_qp ibqp; struct mlx5_ib_wq sq; } KERNEL_TYPE;
struct mlx5_core_qp { int qpn; } KERNEL_TYPE;
struct mlx5_ib_qp_base { struct mlx5_ib_qp* container_mibqp; struct mlx5_core_qp mqp; } KERNEL_TYPE;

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
enum { EVENT_CQ_ERROR = 0x04, EVENT_SRQ_ERROR = 0x12, EVENT_SRQ_LIMIT = 0x14 };
enum { EVENT_QP_FATAL = 0x05, EVENT_QP_REQUEST_ERROR = 0x10, EVENT_QP_ACCESS_ERROR };
enum { CQE_REQUESTER_ERROR = 13, CQE_RESPONDER_ERROR, SYNDROME_FLUSH = 5 };
enum { WQE_SEND_INVALIDATE = 0x01, WQE_WRITE = 0x08, WQE_WRITE_IMM, WQE_SEND, WQE_SEND_IMM,
       WQE_READ = 0x10, WQE_COMPARE_SWAP, WQE_FETCH_ADD, WQE_UMR = 0x25 };
// clang-format on

ENTER(mlx5_cq_event) {
  struct mlx5_ib_cq* cq = CONTAINER(ARG(1, __u64), struct mlx5_ib_cq, mcq);
  if (ARG(2, int) != EVENT_CQ_ERROR) return;
  send_async_event(p, (struct async_event){.element = (__u64)&cq->ibcq, .type = IB_EVENT_CQ_ERR});
}

// The core hears of it only after a worker has queried the QP. By then its owner may have seen the
// failure and torn things down, which would look like the cause.
ENTER(mlx5_qp_event) {
  int type = ARG(2, int);
  if (type != EVENT_QP_FATAL && type != EVENT_QP_REQUEST_ERROR && type != EVENT_QP_ACCESS_ERROR)
    return;
  struct mlx5_ib_qp_base* base = CONTAINER(ARG(1, __u64), struct mlx5_ib_qp_base, mqp);
  struct ib_qp* qp = &READ(base, container_mibqp)->ibqp;
  send_async_event(p,
                   (struct async_event){(__u64)READ(qp, device), (__u64)qp,
                                        type == EVENT_QP_FATAL           ? IB_EVENT_QP_FATAL
                                        : type == EVENT_QP_REQUEST_ERROR ? IB_EVENT_QP_REQ_ERR
                                                                         : IB_EVENT_QP_ACCESS_ERR});
}

ENTER(mlx5_srq_event) {
  struct mlx5_ib_srq* srq = CONTAINER(ARG(1, __u64), struct mlx5_ib_srq, msrq);
  int type = ARG(2, int);
  if (type != EVENT_SRQ_ERROR && type != EVENT_SRQ_LIMIT) return;
  send_async_event(p, (struct async_event){
                          (__u64)READ(srq, ibsrq.pd, device), (__u64)&srq->ibsrq,
                          type == EVENT_SRQ_ERROR ? IB_EVENT_SRQ_ERR : IB_EVENT_SRQ_LIMIT_REACHED});
}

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

__noinline int send_failed_request(__u64 cq_address, __u32 place, __u64 frame) {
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
  if (!found || !open_probe(p, RT_HOOK_op_poll_cq, frame)) return 0;
  struct ib_qp* qp = *found;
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
  return 0;
}

// The target of finish_with_cq(). The entries that were just polled are still in the CQ's ring.
SEC("kprobe") int continue_with_cq(struct pt_regs* regs) {
  __u32 zero = 0;
  struct inspection* request = bpf_map_lookup_elem(&shared_inspect, &zero);
  if (!request) return 0;
  struct mlx5_ib_cq* cq = CONTAINER(request->object, struct mlx5_ib_cq, ibcq);
  __u32 polled = request->detail, first = READ(cq, mcq.cons_index) - polled;
  for (__u32 i = 0; i < MAX_POLL && i < polled; i++)
    send_failed_request((__u64)cq, first + i, PT_REGS_SP(regs));
  return 0;
}
