// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What posts and completions have in common.
#pragma once

#include "bpf/direct_reads.h"
#include "bpf/io/timing.h"
#include "bpf/key_history.h"
#include "bpf/qp_io.h"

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

static __always_inline void note_invalidation(struct qp_number qp, __u32 key,
                                              enum rt_key_action action) {
  __u64 index = key_index(qp.device, key);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (history) add_key_step(history, qp.qp_num, key, action);
}
