// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mlx5's I/O ops, on fentry and fexit.
#define RT_PINNED
#include "bpf/adapters/mlx5_queues.h"
#include "bpf/io/polls.h"
#include "bpf/io/posts.h"

static __always_inline void finish_with_queues(struct probe* p, struct ib_qp* qp, __u32 occasion) {}

static __always_inline void finish_with_cq(struct probe* p, struct ib_cq* cq, __u32 polled,
                                           struct ib_qp* only) {
  send_failed_requests(cq, polled, only, p->frame);
}
