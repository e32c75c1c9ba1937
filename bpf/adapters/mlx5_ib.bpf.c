// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only mlx5's own objects show: events as they arrive, and failed requests.
#include "bpf/adapters/mlx5_queues.h"
#include "bpf/async_events.h"

// clang-format off
struct mlx5_core_srq { __u32 srqn; } KERNEL_TYPE;
struct mlx5_ib_srq { struct ib_srq ibsrq; struct mlx5_core_srq msrq; } KERNEL_TYPE;
struct mlx5_core_qp { int qpn; } KERNEL_TYPE;
struct mlx5_ib_qp_base { struct mlx5_ib_qp* container_mibqp; struct mlx5_core_qp mqp; } KERNEL_TYPE;
enum { EVENT_CQ_ERROR = 0x04, EVENT_SRQ_ERROR = 0x12, EVENT_SRQ_LIMIT = 0x14 };
enum { EVENT_QP_FATAL = 0x05, EVENT_QP_REQUEST_ERROR = 0x10, EVENT_QP_ACCESS_ERROR };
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

// The target of finish_with_cq() and finish_with_queues().
SEC("kprobe") int continue_with_rings(struct pt_regs* regs) {
  struct probe p;
  struct inspection* request = inspection();
  if (request && request->cq)
    send_failed_requests(request->cq, request->detail, request->qp, PT_REGS_SP(regs));
  else if (request && open_probe(&p, request->hook, PT_REGS_SP(regs)))
    send_ring_positions(&p, request->qp, request->detail);
  return 0;
}

// Arguments: QP, occasion.
ON_REQUEST(inspect_qp) {
  struct ib_qp* qp = (struct ib_qp*)args[0];
  if (config.light && on_mlx5(qp)) send_ring_positions(p, qp, args[1]);
  return 0;
}
