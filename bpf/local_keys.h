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

// Defines send_local_key(qp, list, count, written) for a driver that has DESCRIBE_KEY_HOLDER(qp,
// key). The loop's body is not inlined, so that the verifier checks it once.
#define DEFINE_SEND_LOCAL_KEY(hook, sge_type, address_field)                                    \
  __noinline int send_if_refused(__u64 qp, __u64 sge, __u32 written) {                          \
    struct rt_local_key_event buffer = {.qp = qp,                                               \
                                        .iova = READ((sge_type*)sge, address_field),            \
                                        .length = READ((sge_type*)sge, length),                 \
                                        .key = READ((sge_type*)sge, lkey),                      \
                                        .written = written},                                    \
                              *e = &buffer;                                                     \
    DESCRIBE_KEY_HOLDER(qp, buffer.key);                                                        \
    return send_unless_covered(RT_HOOK_##hook, e);                                              \
  }                                                                                             \
  static __always_inline void send_local_key(__u64 qp, void* list, __u32 count, bool written) { \
    for (__u32 i = 0; i < MAX_SGES && i < count; i++) {                                         \
      if (send_if_refused(qp, (__u64)list + i * bpf_core_type_size(sge_type), written)) return; \
    }                                                                                           \
  }
