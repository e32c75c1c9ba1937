// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A device's ops. Their signatures are the same in every driver, so the loader loads this object
// once for each set of functions that it finds.
#include "bpf/key_history.h"
#include "bpf/network/paths.h"
#include "bpf/pending.h"
#include "bpf/qp_io.h"

// Only here has the core looked up the source of a process's QP.
ENTER(op_modify_qp) {
  struct ib_qp_attr* attr = ARG(2, struct ib_qp_attr*);
  SEND_ENTRY(call) { e->object = ARG(1, __u64); }
  if (~ARG(3, __u32) & (IB_QP_AV | IB_QP_PATH_MTU)) return;
  SEND(qp_path) {
    e->qp = ARG(1, __u64);
    describe_source(e, READ(attr, ah_attr.grh.sgid_attr));
    describe_path(e, attr);
  }
}
RETURNS_INT(op_modify_qp)

OBJECT_CALL(op_destroy_qp, RETURNS_INT)
OBJECT_CALL(op_drain_sq, RETURNS_VOID)
OBJECT_CALL(op_drain_rq, RETURNS_VOID)
OBJECT_CALL(op_dereg_mr, RETURNS_INT)

ENTER(op_reg_user_mr) {
  SEND_ENTRY(reg_mr) {
    e->pd = ARG(1, __u64);
    e->length = ARG(3, __u64);
    e->iova = ARG(4, __u64);
    e->access = ARG(5, __u32);
  }
}
RETURNS_POINTER(op_reg_user_mr)

ENTER(op_rereg_user_mr) {
  struct ib_mr* mr = ARG(1, struct ib_mr*);
  SEND_ENTRY(rereg_mr) {
    e->mr = (__u64)mr;
    e->changes = ARG(2, __u32);
    e->length = ARG(4, __u64);
    e->iova = ARG(5, __u64);
    e->access = ARG(6, __u32);
    e->rkey = READ(mr, rkey);
  }
}
RETURNS_POINTER(op_rereg_user_mr)

// When one op wraps another, only the outer one may count. A probe sits a few instructions in.
static __always_inline bool is_op(__u64 probed, void* op) { return probed - (__u64)op < 32; }

// The functions marked __noinline are called in loops; the verifier then checks them once.

static __always_inline __u32 total_length(__u64 list, int entries) {
  __u32 length = 0;
  for (int i = 0; i < 32 && i < entries; i++)
    length += READ((struct ib_sge*)(list + i * bpf_core_type_size(struct ib_sge)), length);
  return length;
}

// `wr` is a copy of the part that all requests share.
static __always_inline struct work read_send(const struct ib_send_wr* wr, void* whole) {
  struct work work = {.wr_id = wr->wr_id, .opcode = wr->opcode};
  if (work.opcode == IB_WR_REG_MR) {
    work.key = READ((struct ib_reg_wr*)whole, key);
    work.length = READ((struct ib_reg_wr*)whole, mr, length);
    return work;
  }
  if (work.opcode == IB_WR_LOCAL_INV || work.opcode == IB_WR_SEND_WITH_INV)
    work.key = wr->ex.invalidate_rkey;
  else if (work.opcode <= IB_WR_RDMA_WRITE_WITH_IMM || work.opcode == IB_WR_RDMA_READ ||
           work.opcode == IB_WR_RDMA_READ_WITH_INV)
    work.key = READ((struct ib_rdma_wr*)whole, rkey);
  work.length = total_length((__u64)wr->sg_list, wr->num_sge);
  return work;
}

static __always_inline struct work read_recv(const struct ib_recv_wr* wr) {
  return (struct work){.wr_id = wr->wr_id,
                       .length = total_length((__u64)wr->sg_list, wr->num_sge),
                       .opcode = RT_OPCODE_UNKNOWN};
}

#define DESCRIBE_WORK(work, which_side) \
  e->qp = (__u64)qp;                    \
  e->wr_id = (work).wr_id;              \
  e->length = (work).length;            \
  e->key = (work).key;                  \
  e->opcode = (work).opcode;            \
  e->side = which_side

static __always_inline struct qp_number identify(struct ib_qp* qp, struct qp_io* io) {
  return io ? io->number : qp_number(qp);
}

static __always_inline void note_registration(struct qp_number qp, struct ib_reg_wr* wr,
                                              struct work* work) {
  struct ib_mr* mr = READ(wr, mr);
  struct key_index index = key_index(qp.device, work->key);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (!history || history->mr != (__u64)mr) {
    struct key_history fresh = {.mr = (__u64)mr};
    bpf_map_update_elem(&shared_keys, &index, &fresh, BPF_ANY);
    history = bpf_map_lookup_elem(&shared_keys, &index);
    if (!history) return;
  }
  history->iova = READ(mr, iova);
  history->length = work->length;
  history->access = READ(wr, access);
  add_key_step(history, qp.qp_num, work->key, RT_KEY_REGISTERED);
}

static __always_inline void note_invalidation(struct qp_number qp, __u32 key,
                                              enum rt_key_action action) {
  struct key_index index = key_index(qp.device, key);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (history) add_key_step(history, qp.qp_num, key, action);
}

static __always_inline void note_signaled(struct qp_io* io, __u64 wr_id) {
  __sync_fetch_and_add(&io->signaled_sends, 1);
  if (io->next_send - io->last_timed < RECENT_SENDS) return;
  io->last_timed = io->next_send;
  io->timed_wr_id = wr_id;
  io->timed_post_ns = bpf_ktime_get_ns();
}

// These two return whether another request follows.
__noinline int note_send(__u64 qp_address, __u64 wr_address, __u64 frame) {
  struct ib_qp* qp = (struct ib_qp*)qp_address;
  COPY(struct ib_send_wr, wr, (void*)wr_address);
  struct work work = read_send(wr, (void*)wr_address);
  struct qp_io* io = find_qp_io(qp);
  if (io) {
    io->sends[io->next_send++ % RECENT_SENDS] = work;
    if (wr->send_flags & IB_SEND_SIGNALED) note_signaled(io, work.wr_id);
  }
  if (work.opcode == IB_WR_REG_MR)
    note_registration(identify(qp, io), (struct ib_reg_wr*)wr_address, &work);
  if (work.opcode == IB_WR_LOCAL_INV)
    note_invalidation(identify(qp, io), work.key, RT_KEY_INVALIDATED);
  struct probe probe, *p = &probe;
  if (config.io && open_probe(p, RT_HOOK_op_post_send, frame)) {
    SEND_IO(post) { DESCRIBE_WORK(work, RT_SIDE_SEND); }
  }
  return wr->next != NULL;
}

__noinline int note_recv(__u64 qp_address, __u64 wr_address, __u64 frame) {
  struct ib_qp* qp = (struct ib_qp*)qp_address;
  COPY(struct ib_recv_wr, wr, (void*)wr_address);
  struct work work = read_recv(wr);
  struct qp_io* io = find_qp_io(qp);
  if (io) {
    io->last_recv = work;
    __sync_fetch_and_add(&io->recvs, 1);
  }
  struct probe probe, *p = &probe;
  if (config.io && open_probe(p, RT_HOOK_op_post_recv, frame)) {
    SEND_IO(post) { DESCRIBE_WORK(work, RT_SIDE_RECV); }
  }
  return wr->next != NULL;
}

enum { MAX_CHAIN = 1024 };

// Requests are read at the entry: by the return they may have completed and been reused.
#define ENTER_POST(op, side, wr_type, note)                                                  \
  ENTER(op_##op) {                                                                           \
    struct ib_qp* qp = ARG(1, struct ib_qp*);                                                \
    wr_type* wr = ARG(2, wr_type*);                                                          \
    bool outermost =                                                                         \
        is_op(PT_REGS_IP(p->regs) + config.post_stubs[side], READ(qp, device, ops.op));      \
    remember(p, (struct rt_pending){{outermost ? (__u64)qp : 0, (__u64)wr, ARG(3, __u64)}}); \
    if (!outermost || !wr) return;                                                           \
    for (int i = 0; i < MAX_CHAIN; i++) {                                                    \
      if (!note((__u64)qp, (__u64)wr, p->frame)) return;                                     \
      wr = READ(wr, next);                                                                   \
    }                                                                                        \
    p->counters->map_full++;                                                                 \
  }
ENTER_POST(post_send, RT_SIDE_SEND, struct ib_send_wr, note_send)
ENTER_POST(post_recv, RT_SIDE_RECV, struct ib_recv_wr, note_recv)

// A caller that spins on a full queue fails very often, so only a new errno is sent.
static __always_inline void finish_post(struct probe* p, enum rt_side side) {
  struct rt_pending call;
  if (!recall(p, &call) || !call.args[0]) return;
  struct ib_qp* qp = (struct ib_qp*)call.args[0];
  int result = RETURNED(int);
  struct qp_io* io = find_qp_io(qp);
  if (io) {
    bool repeated = result && io->post_failures++ && (io->last_post == result || !io->last_post);
    io->last_post = result;
    if (repeated) return;
  }
  if (!result || !within_rate(p)) return;
  // A user QP's post is only a doorbell, with no request.
  void* wr = (void*)(call.args[1] ? read_word((void*)call.args[2]) ?: call.args[1] : 0);
  struct work work = {.opcode = RT_OPCODE_UNKNOWN};
  if (wr && side == RT_SIDE_SEND) {
    COPY(struct ib_send_wr, send, wr);
    work = read_send(send, wr);
  } else if (wr) {
    COPY(struct ib_recv_wr, recv, wr);
    work = read_recv(recv);
  }
  SEND_ERROR(post) {
    DESCRIBE_WORK(work, side);
    e->result = result;
  }
  send_qp_counts(p, qp, RT_AT_FAILURE);
  finish_with_queues(p, qp, RT_AT_FAILURE);
}

LEAVE(op_post_send) { finish_post(p, RT_SIDE_SEND); }
LEAVE(op_post_recv) { finish_post(p, RT_SIDE_RECV); }

ENTER(op_post_srq_recv) { remember(p, (struct rt_pending){{ARG(1, __u64)}}); }

LEAVE(op_post_srq_recv) {
  struct rt_pending call;
  if (!recall(p, &call) || !RETURNED(int) || !within_rate(p)) return;
  SEND_ERROR(srq_post) {
    e->srq = call.args[0];
    e->pd = (__u64)READ((struct ib_srq*)call.args[0], pd);
    e->result = RETURNED(int);
  }
}

// No op, but armed like one: only on some devices can the core do without an MR of its pool.
ENTER(op_rw_ctx_init) { remember(p, (struct rt_pending){{ARG(2, __u64)}}); }

LEAVE(op_rw_ctx_init) {
  struct rt_pending call;
  if (!recall(p, &call) || RETURNED(int) != -EAGAIN || !within_rate(p)) return;
  SEND_ERROR(pool_empty) {
    e->qp = call.args[0];
    e->in_use = READ((struct ib_qp*)call.args[0], mrs_used);
    e->rw_pool = true;
  }
}

// Consumers reuse a wr_id only after its completion, so the newest match is the one.
__noinline int find_send(__u64 qp, __u64 wr_id) {
  struct qp_io* io = find_qp_io((struct ib_qp*)qp);
  if (!io) return -1;
  for (__u32 age = 1; age <= RECENT_SENDS && age <= io->next_send; age++) {
    __u32 slot = (io->next_send - age) % RECENT_SENDS;
    // Each round reads afresh: the verifier would follow every bound that it learns on the way.
    barrier();
    if (io->sends[slot].wr_id == wr_id) return slot;
  }
  return -1;
}

static __always_inline void note_failure(struct probe* p, struct ib_qp* qp, const struct ib_wc* wc,
                                         __u32 status) {
  struct qp_io* io = find_qp_io(qp);
  if (!count_failed_completion(io, status) || (!io && !within_rate(p))) return;
  struct work work = {.wr_id = wc->wr_id, .opcode = RT_OPCODE_UNKNOWN};
  __u8 side = RT_SIDE_UNKNOWN;
  __u32 slot = find_send((__u64)qp, work.wr_id);
  if (io && slot < RECENT_SENDS) {
    work = io->sends[slot];
    side = RT_SIDE_SEND;
  } else if (io && wc->opcode & IB_WC_RECV) {
    work.length = io->last_recv.length;
    side = RT_SIDE_RECV;
  }
  if (status != IB_WC_WR_FLUSH_ERR &&
      (work.opcode == IB_WR_REG_MR || work.opcode == IB_WR_LOCAL_INV))
    send_key_history(p->hook, (__u64)READ(qp, device), work.key);
  SEND_TO(&shared_control, completion, status == IB_WC_WR_FLUSH_ERR ? 0 : RT_URGENT) {
    DESCRIBE_WORK(work, side);
    e->status = status;
    e->vendor_err = wc->vendor_err;
  }
}

// Returns whether it is an error other than a flush.
__noinline int note_completion(__u64 wc_address, __u64 frame) {
  struct probe probe, *p = &probe;
  if (!open_probe(p, RT_HOOK_op_poll_cq, frame)) return 0;
  COPY(struct ib_wc, wc, (void*)wc_address);
  struct ib_qp* qp = wc->qp;
  __u32 status = wc->status;
  if (status != IB_WC_SUCCESS) {
    note_failure(p, qp, wc, status);
    return status != IB_WC_WR_FLUSH_ERR;
  }
  struct qp_io* io = find_qp_io(qp);
  bool received = wc->opcode & IB_WC_RECV;
  struct work work = {.opcode = RT_OPCODE_UNKNOWN};
  if (received && wc->wc_flags & IB_WC_WITH_INVALIDATE) {
    work.key = wc->ex.invalidate_rkey;
    note_invalidation(identify(qp, io), work.key, RT_KEY_INVALIDATED_BY_PEER);
  }
  if (io) {
    __sync_fetch_and_add(received ? &io->recv_completions : &io->send_completions, 1);
    if (work.key) io->last_invalidated = work.key;
    if (!received && wc->wr_id == io->timed_wr_id) io->good_post_ns = io->timed_post_ns;
  }
  if (!config.io) return 0;
  work.wr_id = wc->wr_id;
  work.length = wc->byte_len;
  SEND_IO(completion) { DESCRIBE_WORK(work, received ? RT_SIDE_RECV : RT_SIDE_SEND); }
  return 0;
}

ENTER(op_poll_cq) {
  remember(p, (struct rt_pending){{ARG(1, __u64), ARG(3, __u64), PT_REGS_IP(p->regs)}});
}

LEAVE(op_poll_cq) {
  struct rt_pending call;
  int polled = RETURNED(int);
  if (!recall(p, &call) || polled <= 0) return;
  if (!is_op(call.args[2], READ((struct ib_cq*)call.args[0], device, ops.poll_cq))) return;
  if (polled > MAX_POLL) p->counters->map_full++;
  int failed = 0;
  for (int i = 0; i < MAX_POLL && i < polled; i++)
    failed |= note_completion(call.args[1] + i * bpf_core_type_size(struct ib_wc), p->frame);
  if (failed) finish_with_cq(p, (struct ib_cq*)call.args[0], polled);
}
