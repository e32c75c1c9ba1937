// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A device's ops that post work requests.
#pragma once

#include "bpf/io/work.h"
#include "bpf/pending.h"

// The functions marked __noinline are called in loops or twice; the verifier checks them once.

__noinline int length_of_list(__u64 list, int entries) {
  __u32 length = 0;
  for (int i = 0; i < 32 && i < entries; i++)
    length += PEEK((struct ib_sge*)(list + i * bpf_core_type_size(struct ib_sge)), length);
  return length;
}

static __always_inline __u32 total_length(struct ib_sge* list, int entries) {
  return entries == 1 ? PEEK(list, length) : length_of_list((__u64)list, entries);
}

// `wr` is a view of the part that all requests share.
static __always_inline struct work read_send(const struct ib_send_wr* wr, __u64 whole) {
  struct work work = {.wr_id = wr->wr_id, .opcode = wr->opcode};
  if (work.opcode == IB_WR_REG_MR) {
    struct ib_mr* mr = PEEK((struct ib_reg_wr*)whole, mr);
    work.key = PEEK((struct ib_reg_wr*)whole, key);
    work.length = PEEK(mr, length);
    return work;
  }
  if (work.opcode == IB_WR_LOCAL_INV || work.opcode == IB_WR_SEND_WITH_INV)
    work.key = wr->ex.invalidate_rkey;
  else if (work.opcode <= IB_WR_RDMA_WRITE_WITH_IMM || work.opcode == IB_WR_RDMA_READ ||
           work.opcode == IB_WR_RDMA_READ_WITH_INV)
    work.key = PEEK((struct ib_rdma_wr*)whole, rkey);
  work.length = total_length(wr->sg_list, wr->num_sge);
  return work;
}

static __always_inline struct work read_recv(const struct ib_recv_wr* wr) {
  return (struct work){.wr_id = wr->wr_id,
                       .length = total_length(wr->sg_list, wr->num_sge),
                       .opcode = RT_OPCODE_UNKNOWN};
}

// Too large for the stack that a chain of these functions has; only ever read.
struct key_history blank_key_history;

__noinline int note_registration(__u64 device, __u32 qp_num, __u64 wr, __u32 key, __u32 length) {
  struct ib_mr* mr = PEEK((struct ib_reg_wr*)wr, mr);
  __u64 index = key_index(device, key);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (!history || history->mr != (__u64)mr) {
    bpf_map_update_elem(&shared_keys, &index, &blank_key_history, BPF_ANY);
    history = bpf_map_lookup_elem(&shared_keys, &index);
    if (!history) return 0;
    history->mr = (__u64)mr;
  }
  history->iova = PEEK(mr, iova);
  history->length = length;
  history->access = PEEK((struct ib_reg_wr*)wr, access);
  add_key_step(history, qp_num, key, RT_KEY_REGISTERED);
  return 0;
}

static __always_inline void note_signaled(struct qp_io* io, __u64 wr_id) {
  __sync_fetch_and_add(&io->signaled_sends, 1);
  if (io->next_send - io->last_timed < RECENT_SENDS) return;
  io->last_timed = io->next_send;
  io->timed_wr_id = wr_id;
  io->timed_post_ns = bpf_ktime_get_ns();
}

// These return the next request of the chain.
static __always_inline __u64 note_send(struct ib_qp* qp, struct qp_io* io, __u64 address,
                                       __u64 frame) {
  VIEW(struct ib_send_wr, wr, address);
  struct work work = read_send(wr, address);
  bool signaled = wr->send_flags & IB_SEND_SIGNALED;
  if (io) {
    io->sends[io->next_send++ % RECENT_SENDS] = work;
    if (signaled) note_signaled(io, work.wr_id);
  }
  if (work.opcode == IB_WR_REG_MR) {
    struct qp_number number = identify(qp, io);
    note_registration(number.device, number.qp_num, address, work.key, work.length);
  }
  if (work.opcode == IB_WR_LOCAL_INV)
    note_invalidation(identify(qp, io), work.key, RT_KEY_INVALIDATED);
  if (config.timing) time_send((__u64)qp, work.wr_id, work.opcode, work.length, signaled);
  struct probe probe, *p = &probe;
  if (config.io && open_probe(p, RT_HOOK_op_post_send, frame)) {
    SEND_IO(post) { DESCRIBE_WORK(work, RT_SIDE_SEND); }
  }
  return (__u64)wr->next;
}

// An op that comes to wrap another is entered first, so it takes the other's place here in time.
static __always_inline bool is_post_op(struct ib_qp* qp, struct qp_io* io, enum rt_side side,
                                       __u64 probed) {
  bool receives = side == RT_SIDE_RECV;
  if (io && io->post_ops[receives] == probed) return true;
  __u64 address = probed + config.post_stubs[side];
  if (!(receives ? IS_OP(address, qp, post_recv) : IS_OP(address, qp, post_send))) return false;
  if (io) io->post_ops[receives] = probed;
  return true;
}

// In place of the next request.
enum { NOT_THE_OP = 1 };

// Most chains have two requests.
__noinline __u64 note_sends(__u64 qp_address, __u64 wr, __u64 frame, __u64 probed) {
  struct ib_qp* qp = (struct ib_qp*)qp_address;
  struct qp_io* io = find_qp_io(qp);
  if (!is_post_op(qp, io, RT_SIDE_SEND, probed)) return NOT_THE_OP;
  if (wr) wr = note_send(qp, io, wr, frame);
  return wr ? note_send(qp, io, wr, frame) : 0;
}

static __always_inline __u64 note_recv(__u64 qp_address, __u64 address, __u64 frame, __u64 probed) {
  struct ib_qp* qp = (struct ib_qp*)qp_address;
  struct qp_io* io = find_qp_io(qp);
  if (!is_post_op(qp, io, RT_SIDE_RECV, probed)) return NOT_THE_OP;
  if (!address) return 0;
  VIEW(struct ib_recv_wr, wr, address);
  struct work work = read_recv(wr);
  if (io) {
    io->last_recv = work;
    __sync_fetch_and_add(&io->recvs, 1);
  }
  struct probe probe, *p = &probe;
  if (config.io && open_probe(p, RT_HOOK_op_post_recv, frame)) {
    SEND_IO(post) { DESCRIBE_WORK(work, RT_SIDE_RECV); }
  }
  return (__u64)wr->next;
}

__noinline __u64 note_another_recv(__u64 qp, __u64 wr, __u64 frame, __u64 probed) {
  return note_recv(qp, wr, frame, probed);
}

// Until then a good post has nothing to note at its return.
bool a_post_has_failed;

// A caller that spins on a full queue fails very often, so only a new errno is sent.
static __always_inline void finish_post(struct probe* p, enum rt_side side,
                                        const struct rt_pending* call) {
  struct ib_qp* qp = (struct ib_qp*)call->args[0];
  int result = RETURNED(int);
  struct qp_io* io = find_qp_io(qp);
  if (result) a_post_has_failed = true;
  if (io) {
    bool repeated = result && io->post_failures++ && (io->last_post == result || !io->last_post);
    io->last_post = result;
    if (repeated) return;
  }
  if (!result || !within_rate(p)) return;
  // A user QP's post is only a doorbell, with no request.
  __u64 wr = call->args[1] ? read_word((void*)call->args[2]) ?: call->args[1] : 0;
  struct work work = {.opcode = RT_OPCODE_UNKNOWN};
  if (wr && side == RT_SIDE_SEND) {
    VIEW(struct ib_send_wr, send, wr);
    work = read_send(send, wr);
  } else if (wr) {
    VIEW(struct ib_recv_wr, recv, wr);
    work = read_recv(recv);
  }
  SEND_ERROR(post) {
    DESCRIBE_WORK(work, side);
    e->result = result;
  }
  send_qp_counts(p, qp, RT_AT_FAILURE);
  finish_with_queues(p, qp, RT_AT_FAILURE);
}

enum { MAX_CHAIN = 1024 };

// Requests are read at the entry: by the return they may have completed and been reused.
#define POST_OP(op, side, note_first, note_next, most_calls)                           \
  ARGUMENTS(op_##op,                                                                   \
            IS_OP(PROBED_ADDRESS + config.post_stubs[side], ARG(1, struct ib_qp*), op) \
                ? ARG(1, __u64)                                                        \
                : 0,                                                                   \
            ARG(2, __u64), ARG(3, __u64))                                              \
  ENTER(op_##op) {                                                                     \
    __u64 qp = PLAIN_ARG(1, __u64), probed = PROBED_ADDRESS;                           \
    __u64 wr = note_first(qp, PLAIN_ARG(2, __u64), p->frame, probed);                  \
    REMEMBER(wr == NOT_THE_OP ? 0 : qp, ARG(2, __u64), ARG(3, __u64));                 \
    for (int i = 1; wr > NOT_THE_OP && i < (most_calls); i++)                          \
      wr = note_next(qp, wr, p->frame, probed);                                        \
    if (wr > NOT_THE_OP) COUNT(map_full, 1);                                           \
  }                                                                                    \
  LEAVE_IF(op_##op, a_post_has_failed || RETURNED(int)) {                              \
    if (call->args[0]) finish_post(p, side, call);                                     \
  }
POST_OP(post_send, RT_SIDE_SEND, note_sends, note_sends, MAX_CHAIN / 2)
POST_OP(post_recv, RT_SIDE_RECV, note_recv, note_another_recv, MAX_CHAIN)

CARRY(op_post_srq_recv, ARG(1, __u64))

LEAVE(op_post_srq_recv) {
  struct rt_pending call;
  if (!RECALL_IF(op_post_srq_recv, RETURNED(int), &call) || !within_rate(p)) return;
  SEND_ERROR(srq_post) {
    e->srq = call.args[0];
    e->pd = (__u64)READ((struct ib_srq*)call.args[0], pd);
    e->result = RETURNED(int);
  }
}

// No op, but armed like one: only on some devices can the core do without an MR of its pool.
CARRY(op_rw_ctx_init, ARG(2, __u64))

LEAVE(op_rw_ctx_init) {
  struct rt_pending call;
  if (!RECALL_IF(op_rw_ctx_init, RETURNED(int) == -EAGAIN, &call) || !within_rate(p)) return;
  SEND_ERROR(pool_empty) {
    e->qp = call.args[0];
    e->in_use = READ((struct ib_qp*)call.args[0], mrs_used);
    e->rw_pool = true;
  }
}
