// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe's I/O path and its I/O ops, on fentry and fexit.
#define RT_PINNED
#include "bpf/io/polls.h"
#include "bpf/io/posts.h"
#include "bpf/rxe/io_path.h"
#include "bpf/rxe/pages.h"

static __always_inline void finish_with_queues(struct probe* p, struct ib_qp* qp, __u32 occasion) {
  send_queues(p, qp, occasion);
}

static __always_inline void finish_with_cq(struct probe* p, struct ib_cq* cq, __u32 polled,
                                           struct ib_qp* only) {}
