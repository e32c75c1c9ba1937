// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The nvme host. Its static functions are inlined differently in each build, so only those that
// are called through a pointer, or that every known build keeps, are hooked.
#include "bpf/async_events.h"
#include "bpf/protocols/block_requests.h"
#include "bpf/protocols/nvme_types.h"
#include "bpf/protocols/sessions.h"

// clang-format off
struct rdma_cm_id { void* context; struct ib_qp* qp; } KERNEL_TYPE;
struct nvme_rdma_queue {
  int queue_size;
  struct nvme_rdma_ctrl* ctrl;
  struct ib_qp* qp;
  struct rdma_cm_id* cm_id;
} KERNEL_TYPE;
struct nvme_rdma_ctrl {
  struct nvme_rdma_queue* queues;
  struct work_struct err_work;
  struct delayed_work reconnect_work;
  struct nvme_ctrl ctrl;
} KERNEL_TYPE;
struct blk_mq_queue_data { struct request* rq; } KERNEL_TYPE;
struct nvme_request { void* cmd; } KERNEL_TYPE;
typedef struct { int counter; } KERNEL_TYPE atomic_t;
struct refcount_struct { atomic_t refs; } KERNEL_TYPE;
struct nvme_rdma_request {
  struct nvme_request req;
  struct refcount_struct ref;
  struct nvme_rdma_queue* queue;
} KERNEL_TYPE;
// clang-format on

static __always_inline struct nvme_ctrl* base(struct nvme_rdma_ctrl* ctrl) { return &ctrl->ctrl; }

static __always_inline void send_ctrl(struct probe* p, struct nvme_ctrl* ctrl) {
  struct nvmf_ctrl_options* opts = READ(ctrl, opts);
  SEND(nvme_ctrl) {
    e->ctrl = (__u64)ctrl;
    e->instance = READ(ctrl, instance);
    e->state = READ(ctrl, state);
    e->cntlid = READ(ctrl, cntlid);
    e->io_queues = READ(ctrl, queue_count) - 1;
    e->io_queues_wanted =
        READ(opts, nr_io_queues) + READ(opts, nr_write_queues) + READ(opts, nr_poll_queues);
    e->queue_size = READ(opts, queue_size);
    e->keep_alive_s = READ(opts, kato);
    bpf_probe_read_kernel_str(e->subsystem, sizeof(e->subsystem), READ(opts, subsysnqn));
  }
}

static __always_inline __u32 queue_id(struct nvme_rdma_queue* queue) {
  return ((__u64)queue - (__u64)READ(queue, ctrl, queues)) /
         bpf_core_type_size(struct nvme_rdma_queue);
}

static __always_inline void describe_queue(struct rt_nvme_queue_event* e,
                                           struct nvme_rdma_queue* queue) {
  e->queue = (__u64)queue;
  e->ctrl = (__u64)base(READ(queue, ctrl));
  e->cm_id = (__u64)READ(queue, cm_id);
  e->qp = (__u64)READ(queue, cm_id, qp);
  e->qid = queue_id(queue);
  e->queue_size = READ(queue, queue_size);
}

static __always_inline void enter_work(struct probe* p, struct nvme_ctrl* ctrl) {
  send_ctrl(p, ctrl);
  SEND_ENTRY(call) { e->object = (__u64)ctrl; }
}

TIMED_CALL(nvme_create, RETURNS_POINTER)

ENTER(nvme_reset) { enter_work(p, CONTAINER(ARG(1, __u64), struct nvme_ctrl, reset_work)); }
RETURNS_VOID(nvme_reset)

ENTER(nvme_recover) {
  enter_work(p, base(CONTAINER(ARG(1, __u64), struct nvme_rdma_ctrl, err_work)));
}
RETURNS_VOID(nvme_recover)

ENTER(nvme_reconnect) {
  enter_work(p, base(CONTAINER(ARG(1, __u64), struct nvme_rdma_ctrl, reconnect_work)));
}
RETURNS_VOID(nvme_reconnect)

ENTER(nvme_alloc_queue) {
  struct nvme_ctrl* ctrl = base(ARG(1, struct nvme_rdma_ctrl*));
  __u32 qid = ARG(2, __u32);
  // The target has named the controller, and granted a number of queues, by the first I/O queue.
  if (qid <= 1) send_ctrl(p, ctrl);
  SEND_ENTRY(ctrl_queue) {
    e->ctrl = (__u64)ctrl;
    e->qid = qid;
  }
}
RETURNS_INT(nvme_alloc_queue)

// The QP and its MR pool are made in here, not in the task that asked to connect.
ENTER(nvme_cm_handler) {
  SEND_ENTRY(nvme_queue) { describe_queue(e, READ(ARG(1, struct rdma_cm_id*), context)); }
}
RETURNS_INT(nvme_cm_handler)

ENTER(nvme_free) {
  SEND(gone) {
    e->object = ARG(1, __u64);
    e->kind = RT_OBJECT_NVME_CTRL;
  }
}

// Error recovery starts at once and wipes the queues, so they are read right here.
ENTER(nvme_timeout) {
  struct request* rq = ARG(1, struct request*);
  struct nvme_rdma_request* request = (void*)rq + bpf_core_type_size(struct request);
  struct nvme_rdma_queue* queue = READ(request, queue);
  struct nvme_ctrl* ctrl = base(READ(queue, ctrl));
  struct ib_qp* qp = READ(queue, qp);
  __u8 command[5] = {};
  bpf_probe_read_kernel(command, sizeof(command), READ(request, req.cmd));
  SEND_ERROR(command_timeout) {
    e->ctrl = (__u64)ctrl;
    e->qp = (__u64)qp;
    e->qid = queue_id(queue);
    e->tag = READ(rq, tag);
    e->opcode = command[0];
    e->fabrics_type = command[4];
    e->awaited = READ(request, ref.refs.counter);
    e->state = READ(ctrl, state);
  }
  finish_timeout(p, qp);
}

ENTER(nvme_issue) {
  struct nvme_rdma_queue* queue = READ(ARG(1, struct blk_mq_hw_ctx*), driver_data);
  begin_block_request(READ(ARG(2, struct blk_mq_queue_data*), rq), READ(queue, qp));
}

ENTER(nvme_complete) { end_request(ARG(1, __u64)); }

// Argument: a QP that this module owns.
ON_REQUEST(describe_owned_qp) {
  struct ib_qp* qp = (struct ib_qp*)args[0];
  struct nvme_rdma_queue* queue = READ(qp, qp_context);
  if (READ(queue, qp) != qp) return 0;
  send_ctrl(p, base(READ(queue, ctrl)));
  SEND(nvme_queue) { describe_queue(e, queue); }
  return 0;
}

EVENT_HANDLER(nvme_qp_event)
