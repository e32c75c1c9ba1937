// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The verbs that every driver shares.
#include "bpf/async_events.h"
#include "bpf/held_back.h"
#include "bpf/inventory.h"
#include "bpf/io/logged_completions.h"
#include "bpf/io/mrs.h"
#include "bpf/key_history.h"
#include "bpf/network/paths.h"
#include "bpf/pending.h"

ENTER(device_add) { send_device(p, ARG(1, struct ib_device*)); }

// The loader comes here by reading fw_ver in sysfs; nothing else gives it a device's address.
ENTER(device_query) {
  p->flags = RT_EXISTING;
  send_device(p, ARG(1, struct ib_device*));
}

OBJECT_CALL(device_remove, RETURNS_VOID)

// By now every client has been told to let go.
ENTER(device_gone) {
  struct ib_device* device = ARG(1, struct ib_device*);
  send_gone(p, RT_OBJECT_DEVICE, device, device, 0);
}

ENTER(object_add) { send_object(p, ARG(1, struct rdma_restrack_entry*)); }

ENTER(object_del) {
  struct rdma_restrack_entry* res = ARG(1, struct rdma_restrack_entry*);
  if (READ(res, valid)) forget_object(p, res);
}

ENTER(object_commit_del) { forget_object(p, ARG(1, struct rdma_restrack_entry*)); }

// A consumer may try again without end. So for a PD whose last MR failed, calls are rationed.
MAP(failing_pds, LRU_HASH, __u64, __u32, 256);

static __always_inline void send_alloc_mr(struct probe* p, __u32 type, __u32 max_num_sg) {
  struct ib_pd* pd = ARG(1, struct ib_pd*);
  struct ib_device* device = READ(pd, device);
  SEND_ENTRY(alloc_mr) {
    e->pd = (__u64)pd;
    e->device = (__u64)device;
    e->mr_type = type;
    e->max_num_sg = max_num_sg;
    e->max_mr = READ(device, attrs.max_mr);
    e->max_pages = READ(device, attrs.max_fast_reg_page_list_len);
  }
}

ENTER(alloc_mr) {
  __u64 pd = ARG(1, __u64);
  bool held_back = bpf_map_lookup_elem(&failing_pds, &pd) && !within_rate(p);
  remember(p, (struct rt_pending){{pd, held_back}});
  if (held_back) return hold_back(true);
  send_alloc_mr(p, ARG(2, __u32), ARG(3, __u32));
}

LEAVE(alloc_mr) {
  struct rt_pending call = {};
  recall(p, &call);
  __u64 mr = RETURNED(__u64), pd = call.args[0];
  __u32 failed = mr >= (__u64)-MAX_ERRNO;
  if (failed)
    bpf_map_update_elem(&failing_pds, &pd, &failed, BPF_NOEXIST);
  else
    bpf_map_delete_elem(&failing_pds, &pd);
  if (!call.args[1]) return send_result(p, failed ? (int)mr : 0, failed ? 0 : mr);
  hold_back(false);
  // The count stands for failures.
  if (!failed) COUNT(suppressed, -1);
}

ENTER(alloc_mr_integrity) { send_alloc_mr(p, IB_MR_TYPE_INTEGRITY, ARG(2, __u32)); }
RETURNS_POINTER(alloc_mr_integrity)

OBJECT_CALL(dereg_mr, RETURNS_INT)

ENTER(mr_pool_init) {
  SEND_ENTRY(mr_pool) {
    e->qp = ARG(1, __u64);
    e->size = ARG(3, __u32);
    e->mr_type = ARG(4, __u32);
    e->max_num_sg = ARG(5, __u32);
  }
}
RETURNS_INT(mr_pool_init)

OBJECT_CALL(mr_pool_destroy, RETURNS_VOID)
OBJECT_CALL(rw_init_mrs, RETURNS_INT)

static __always_inline void send_create_qp(struct probe* p, __u64 pd,
                                           struct ib_qp_init_attr* attr) {
  SEND_ENTRY(create_qp) {
    e->pd = pd;
    e->qp_type = READ(attr, qp_type);
    e->max_send_wr = READ(attr, cap.max_send_wr);
    e->max_recv_wr = READ(attr, cap.max_recv_wr);
    e->max_rdma_ctxs = READ(attr, cap.max_rdma_ctxs);
  }
}

ENTER(create_qp) { send_create_qp(p, ARG(1, __u64), ARG(2, struct ib_qp_init_attr*)); }
RETURNS_POINTER(create_qp)

ENTER(create_user_qp) { send_create_qp(p, ARG(2, __u64), ARG(3, struct ib_qp_init_attr*)); }
RETURNS_POINTER(create_user_qp)

ENTER(modify_qp) {
  struct ib_qp* qp = ARG(1, struct ib_qp*);
  struct ib_qp_attr* attr = ARG(2, struct ib_qp_attr*);
  __u32 mask = ARG(3, __u32);
  __u32 state = READ(attr, qp_state);
  SEND_ENTRY(modify_qp) {
    e->qp = (__u64)qp;
    e->mask = mask;
    e->state = state;
    e->dest_qp_num = READ(attr, dest_qp_num);
    e->access = READ(attr, qp_access_flags);
    e->retry_cnt = READ(attr, retry_cnt);
    e->rnr_retry = READ(attr, rnr_retry);
    e->timeout = READ(attr, timeout);
    e->port = BPF_CORE_READ_BITFIELD_PROBED(attr, port_num);
    if (mask & IB_QP_AV) bpf_core_read(e->dest_gid, sizeof(e->dest_gid), &attr->ah_attr.grh.dgid);
  }
  if (!(mask & IB_QP_STATE) || state != IB_QPS_RESET) return;
  send_qp_counts(p, qp, RT_AT_RESET);
  // A reset starts a new life, whose first error counts again.
  struct qp_io* io = find_qp_io(qp);
  if (io) io->flushes = io->errors = io->post_failures = io->last_post = 0;
  finish_with_queues(p, qp, RT_AT_RESET);
}
RETURNS_INT(modify_qp)

// The one place that shows a QP's state on any driver. The enclosing modify names the QP.
ENTER(check_transition) {
  SEND_ENTRY(transition) {
    e->from = ARG(1, __u32);
    e->to = ARG(2, __u32);
    e->qp_type = ARG(3, __u32);
    e->mask = ARG(4, __u32);
  }
}
RETURNS_BOOL(check_transition)

OBJECT_CALL(drain_qp, RETURNS_VOID)
OBJECT_CALL(drain_sq, RETURNS_VOID)
OBJECT_CALL(drain_rq, RETURNS_VOID)

// A process need not move its QP to ERR first, which would show the state that it was in.
ENTER(destroy_qp) {
  struct ib_qp* qp = ARG(1, struct ib_qp*);
  SEND_ENTRY(call) { e->object = (__u64)qp; }
  if (owner_pid(&qp->res)) finish_with_queues(p, qp, RT_AT_DESTROY);
}
RETURNS_INT(destroy_qp)

OBJECT_CALL(free_cq, RETURNS_VOID)

EVENT_HANDLER(device_event)
EVENT_HANDLER(qp_event)

// Arguments: QP, occasion.
ON_REQUEST(inspect_qp) {
  struct ib_qp* qp = (struct ib_qp*)args[0];
  send_qp_counts(p, qp, args[1]);
  const struct ib_gid_attr* source = READ(qp, av_sgid_attr);
  if (args[1] != RT_AT_START || !source) return 0;
  SEND(qp_path) {
    e->qp = (__u64)qp;
    describe_source(e, source);
  }
  return 0;
}

// Arguments: device, key, and the number of the QP that must have used it last; 0 for any.
ON_REQUEST(inspect_key) {
  __u64 index = key_index(args[0], args[1]);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (!history) return 0;
  __u32 last = history->next - 1;
  barrier_var(last);
  if (args[2] && history->steps[last % KEY_STEPS].qp_num != args[2]) return 0;
  return send_key_history(RT_HOOK_NONE, args[0], args[1]);
}

// Arguments: device, port. Returns whether the device has a further one.
ON_REQUEST(inspect_port) {
  struct ib_device* device = (struct ib_device*)args[0];
  struct ib_port_data* port =
      (void*)READ(device, port_data) + args[1] * bpf_core_type_size(struct ib_port_data);
  SEND(port) {
    e->device = args[0];
    e->port = args[1];
    e->state = READ(port, cache.port_state);
  }
  return args[1] < BPF_CORE_READ_BITFIELD_PROBED(device, phys_port_cnt);
}

// These two make a round: first this, and then the other for each QP.
ON_REQUEST(count_open_requests) {
  for (__u32 first = 0; config.timing && first < REQUEST_SETS; first += SETS_AT_ONCE)
    count_open_in_sets(first);
  return 0;
}

// Argument: QP.
ON_REQUEST(sample_traffic) {
  for (__u32 stage = 0; stage < RT_STAGES; stage++) send_traffic(args[0], stage, false);
  return 0;
}
