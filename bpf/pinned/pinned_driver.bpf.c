// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The I/O ops of a driver whose queues we cannot read, on fentry and fexit.
#define RT_PINNED
#include "bpf/io/polls.h"
#include "bpf/io/posts.h"

static __always_inline void finish_with_queues(struct probe* p, struct ib_qp* qp, __u32 occasion) {}

static __always_inline void finish_with_cq(struct probe* p, struct ib_cq* cq, __u32 polled,
                                           struct ib_qp* only) {}
