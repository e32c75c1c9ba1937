// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The core's calls that take and map an MR for each I/O.
#pragma once

#include "bpf/mr_mapping.h"
#include "bpf/pending.h"

CARRY(mr_pool_get, ARG(1, __u64), ARG(2, __u64))

LEAVE(mr_pool_get) {
  struct rt_pending call;
  if (!RECALL_IF(mr_pool_get, !RETURNED(__u64), &call) || !within_rate(p)) return;
  struct ib_qp* qp = (struct ib_qp*)call.args[0];
  SEND_ERROR(pool_empty) {
    e->qp = (__u64)qp;
    e->in_use = READ(qp, mrs_used);
    e->rw_pool = call.args[1] == (__u64)qp + bpf_core_field_offset(qp->rdma_mrs);
  }
}

CARRY(map_mr_sg, ARG(1, __u64), ARG(3, __u32))

static __always_inline void describe_mapping(struct rt_mapping_event* e, struct rt_pending* call,
                                             int result) {
  struct mr_mapping mapping = read_mapping((struct ib_mr*)call->args[0]);
  e->mr = call->args[0];
  e->iova = mapping.iova;
  e->length = mapping.length;
  e->rkey = mapping.rkey;
  e->page_size = mapping.page_size;
  e->entries = call->args[1];
  e->result = result;
}

// A count below the number of entries is normal: the caller maps the rest with another MR.
LEAVE(map_mr_sg) {
  struct rt_pending call;
  int result = RETURNED(int);
#ifndef RT_PINNED
  // The entry's kprobe is armed only for --io. A failure is told without its MR.
  if (!config.io) {
    if (result >= 0 || !within_rate(p)) return;
    SEND_ERROR(mapping) { e->result = result; }
    return;
  }
#endif
  if (!RECALL_IF(map_mr_sg, result < 0 || config.io, &call)) return;
  if (result < 0 && within_rate(p)) {
    SEND_ERROR(mapping) { describe_mapping(e, &call, result); }
  } else if (config.io) {
    SEND_IO(mapping) { describe_mapping(e, &call, result); }
  }
}
