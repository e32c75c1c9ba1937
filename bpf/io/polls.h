// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A device's op that polls a CQ.
#pragma once

#include "bpf/io/completions.h"
#include "bpf/pending.h"

// Not inlined, so that the verifier checks it once.
__noinline int note_polled(__u64 address, __u64 frame) {
  struct probe probe, *p = &probe;
  VIEW(struct ib_wc, wc, address);
  struct ib_qp* qp = wc->qp;
  return open_probe(p, RT_HOOK_op_poll_cq, frame) && note_completion(p, wc, qp, find_qp_io(qp));
}

CARRY(op_poll_cq, ARG(1, __u64), ARG(3, __u64), PROBED_ADDRESS)

LEAVE(op_poll_cq) {
  struct rt_pending call;
  int polled = RETURNED(int);
  if (!RECALL_IF(op_poll_cq, polled > 0, &call)) return;
  struct ib_cq* cq = (struct ib_cq*)call.args[0];
  if (!IS_OP(call.args[2], cq, poll_cq)) return;
  if (polled > MAX_POLL) COUNT(map_full, 1);
  int failed = 0;
  for (int i = 0; i < MAX_POLL && i < polled; i++)
    failed |= note_polled(call.args[1] + i * bpf_core_type_size(struct ib_wc), p->frame);
  if (failed) finish_with_cq(p, cq, polled, NULL);
}
