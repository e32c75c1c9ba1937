// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What is kept of each QP's I/O, and how it is sent when somebody wants to know.
#pragma once

#include "bpf/probe.h"

enum { RECENT_SENDS = 32, MAX_POLL = 128, MAX_ERRORS_SENT = 4 };

struct work {
  __u64 wr_id;
  __u32 length;
  __u32 key;
  __u8 opcode;
};

struct qp_number {
  __u64 device;
  __u64 qp_num;
};

struct qp_io {
  struct ib_qp* qp;
  struct qp_number number;
  __u64 post_ops[2];  // by whether it receives: the probe that was last seen to be on the op
  __u64 signaled_sends, send_completions, recvs, recv_completions;
  __u32 flushes, errors, post_failures;
  __s32 last_post;
  __u32 last_invalidated;
  __u32 whole;
  // One send in a while is timed: its good completion shows that the QP had no error before.
  __u64 timed_wr_id, timed_post_ns, good_post_ns;
  __u32 last_timed;
  // An error completion names only its wr_id; the rest must come from the post.
  struct work last_recv;
  __u32 next_send;
  struct work sends[RECENT_SENDS];
};

// A look-up in a hash costs more than all else in a post's probe. So a QP lives in the place of an
// array that its address leads to, and in the hash only if another has claimed that place.
enum { MAX_QPS = 8192, QP_HOMES = 4096 };
MAP(shared_qp_homes, ARRAY, __u32, struct qp_io, QP_HOMES);
MAP(shared_qp_claims, HASH, __u32, __u32, QP_HOMES);
MAP(shared_qp_io, HASH, __u64, struct qp_io, MAX_QPS);
MAP(shared_qp_nums, HASH, struct qp_number, __u64, MAX_QPS);

static __always_inline __u32 home_of(struct ib_qp* qp) {
  return ((__u64)qp * 0x9e3779b97f4a7c15 >> 52) % QP_HOMES;
}

static __always_inline struct qp_io* find_qp_io(struct ib_qp* qp) {
  __u32 home = home_of(qp);
  struct qp_io* io = bpf_map_lookup_elem(&shared_qp_homes, &home);
  if (io && io->qp == qp && qp) return io;
  struct ib_qp* key = qp;
  return bpf_map_lookup_elem(&shared_qp_io, &key);
}

static __always_inline struct qp_number qp_number(struct ib_qp* qp) {
  return (struct qp_number){(__u64)READ(qp, device), READ(qp, qp_num)};
}

// Counts a failed completion. True for the first flush, and for errors until they repeat.
static __always_inline bool count_failed_completion(struct qp_io* io, __u32 status) {
  if (!io) return status != IB_WC_WR_FLUSH_ERR;
  if (status == IB_WC_WR_FLUSH_ERR) return io->flushes++ == 0;
  return io->errors++ < MAX_ERRORS_SENT;
}

static __always_inline void send_qp_counts(struct probe* p, struct ib_qp* qp, __u32 occasion) {
  struct qp_io* io = find_qp_io(qp);
  if (!io || config.light) return;
  SEND(qp_counts) {
    e->qp = (__u64)qp;
    e->signaled_sends = io->signaled_sends;
    e->send_completions = io->send_completions;
    e->recvs = io->recvs;
    e->recv_completions = io->recv_completions;
    e->flushes = io->flushes;
    e->errors = io->errors;
    e->post_failures = io->post_failures;
    e->last_post = io->last_post;
    e->last_invalidated = io->last_invalidated;
    e->whole = io->whole;
    e->good_post_ns = io->good_post_ns;
    e->occasion = occasion;
  }
}

static __always_inline bool on_rxe(struct ib_qp* qp) {
  return READ(qp, device, ops.driver_id) == RDMA_DRIVER_RXE;
}

static __always_inline bool on_mlx5(struct ib_qp* qp) {
  return READ(qp, device, ops.driver_id) == RDMA_DRIVER_MLX5;
}

#ifdef RT_PINNED
// A pinned program cannot jump into a kprobe's, so each object of bpf/pinned/ defines these.
static __always_inline void finish_with_queues(struct probe* p, struct ib_qp* qp, __u32 occasion);
static __always_inline void finish_with_cq(struct probe* p, struct ib_cq* cq, __u32 polled,
                                           struct ib_qp* only);
#else
// A driver's queues can only be read with its own types, so its object puts a program here.
struct inspection {
  struct ib_qp* qp;
  struct ib_cq* cq;
  __u32 detail;
  __u32 hook;
};
MAP(shared_inspect, PERCPU_ARRAY, __u32, struct inspection, 1);
MAP(shared_rxe_call, PROG_ARRAY, __u32, __u32, 1);
MAP(shared_mlx5_call, PROG_ARRAY, __u32, __u32, 1);

static __always_inline struct inspection* inspection(void) {
  __u32 zero = 0;
  return bpf_map_lookup_elem(&shared_inspect, &zero);
}

// These two may not return, so each must be a program's last step.
static __always_inline void finish_with_queues(struct probe* p, struct ib_qp* qp, __u32 occasion) {
  struct inspection* request = inspection();
  if (!request) return;
  *request = (struct inspection){qp, NULL, occasion, p->hook};
  if (on_rxe(qp)) bpf_tail_call(p->context, &shared_rxe_call, 0);
  if (config.light && on_mlx5(qp)) bpf_tail_call(p->context, &shared_mlx5_call, 0);
}

// For a poll that has returned an error, of any QP or `only` of one.
static __always_inline void finish_with_cq(struct probe* p, struct ib_cq* cq, __u32 polled,
                                           struct ib_qp* only) {
  struct inspection* request = inspection();
  if (!request || READ(cq, device, ops.driver_id) != RDMA_DRIVER_MLX5) return;
  *request = (struct inspection){only, cq, polled, p->hook};
  bpf_tail_call(p->context, &shared_mlx5_call, 0);
}
#endif
