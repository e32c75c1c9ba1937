// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The buffers of a request that has failed over one of them.
#pragma once

#include "bpf/probe.h"

enum { MAX_SGES = 32, IB_ACCESS_LOCAL_WRITE = 1 };

// The drivers do not keep which buffer it was. An MR without a length covers all memory.
static __always_inline bool send_unless_covered(__u32 hook, struct rt_local_key_event* buffer) {
  bool inside = buffer->iova >= buffer->mr_iova &&
                buffer->iova + buffer->length <= buffer->mr_iova + buffer->mr_length;
  bool all_memory = !buffer->mr_length || buffer->mr_length == ~0ULL;
  if (!buffer->length ||
      (buffer->mr_valid && buffer->mr_lkey == buffer->key && (inside || all_memory) &&
       buffer->mr_pd == (__u64)READ((struct ib_qp*)buffer->qp, pd) &&
       (!buffer->written || buffer->mr_access & IB_ACCESS_LOCAL_WRITE)))
    return false;
  struct probe probe, *p = &probe;
  if (!open_probe(p, hook, 0)) return true;
  SEND_ERROR(local_key) {
    buffer->header = e->header;
    *e = *buffer;
  }
  return true;
}
