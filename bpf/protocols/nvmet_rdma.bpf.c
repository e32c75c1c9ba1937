// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The nvme target's queues. Each is released by a work item of its own, so many run at once.
#include "bpf/async_events.h"
#include "bpf/protocols/nvmet_types.h"

// clang-format off
struct nvmet_rdma_queue {
  void* cm_id;
  struct ib_qp* qp;
  struct nvmet_sq nvme_sq;
  struct work_struct release_work;
  int host_qid, recv_queue_size;
} KERNEL_TYPE;
// clang-format on

static __always_inline void describe(struct rt_nvmet_queue_event* e,
                                     struct nvmet_rdma_queue* queue) {
  struct nvmet_ctrl* ctrl = READ(queue, nvme_sq.ctrl);
  e->queue = (__u64)queue;
  e->cm_id = (__u64)READ(queue, cm_id);
  e->qp = (__u64)READ(queue, qp);
  e->qid = READ(queue, host_qid);
  e->queue_size = READ(queue, recv_queue_size);
  if (!ctrl) return;
  e->cntlid = READ(ctrl, cntlid);
  e->keep_alive_s = READ(ctrl, kato);
  bpf_probe_read_kernel_str(e->subsystem, sizeof(e->subsystem), READ(ctrl, subsys, subsysnqn));
}

// Has the true errno; the host is only told "no resources".
ENTER(nvmet_create_queue) {
  SEND_ENTRY(nvmet_queue) { describe(e, ARG(1, struct nvmet_rdma_queue*)); }
}
RETURNS_INT(nvmet_create_queue)

ENTER(nvmet_release_queue) {
  struct nvmet_rdma_queue* queue = CONTAINER(ARG(1, __u64), struct nvmet_rdma_queue, release_work);
  void* sq = FIELD(queue, nvme_sq);
  if (config.timing) bpf_map_delete_elem(&shared_timing_sqs, &sq);
  SEND_ENTRY(nvmet_queue) { describe(e, queue); }
}
RETURNS_VOID(nvmet_release_queue)

TIMED_CALL(nvmet_free_buffers, RETURNS_VOID)
TIMED_CALL(nvmet_remove_port, RETURNS_VOID)

// Not the admin queue, where a request for events waits without end.
static __always_inline void time_queue(struct nvmet_rdma_queue* queue) {
  void* sq = FIELD(queue, nvme_sq);
  if (!config.timing || bpf_map_lookup_elem(&shared_timing_sqs, &sq) || !READ(queue, host_qid))
    return;
  struct ib_qp* qp = READ(queue, qp);
  bpf_map_update_elem(&shared_timing_sqs, &sq, &qp, BPF_ANY);
}

// A new queue's first reply is that to its Connect command.
ENTER(nvmet_respond) {
  struct nvmet_req* request = ARG(1, struct nvmet_req*);
  end_request((__u64)request);
  time_queue(CONTAINER(READ(request, sq), struct nvmet_rdma_queue, nvme_sq));
}

// Argument: a QP that this module owns.
ON_REQUEST(describe_owned_qp) {
  struct ib_qp* qp = (struct ib_qp*)args[0];
  struct nvmet_rdma_queue* queue = READ(qp, qp_context);
  if (READ(queue, qp) != qp) return 0;
  SEND(nvmet_queue) { describe(e, queue); }
  time_queue(queue);
  return 0;
}

EVENT_HANDLER(nvmet_qp_event)
