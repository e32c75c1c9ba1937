// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Failed completions without a probe on the poll: a consumer that logs one asks for its status'
// text. That call gets only the status, but the caller still holds the completion's address.
#pragma once

#include "bpf/io/completions.h"

enum { POLL_BATCH = 16, STACK_WORDS = 16 };

static __always_inline bool was_polled_into(struct ib_cq* cq, __u64 address) {
  __u64 offset = address - (__u64)READ(cq, wc);
  __u64 size = bpf_core_type_size(struct ib_wc);
  return offset < POLL_BATCH * size && offset % size == 0;
}

// 0 unless that is such a completion. Not inlined, so that the verifier checks it once.
__noinline __u64 cq_of_completion(__u64 address, __u32 status) {
  struct ib_wc* wc = (struct ib_wc*)address;
  struct ib_qp* qp = READ(wc, qp);
  if (READ(wc, status) != status || !find_qp_io(qp)) return 0;
  if (was_polled_into(READ(qp, send_cq), address)) return (__u64)READ(qp, send_cq);
  return was_polled_into(READ(qp, recv_cq), address) ? (__u64)READ(qp, recv_cq) : 0;
}

// The registers that a caller keeps come first, and then the top of its stack.
ENTER(status_text) {
  __u32 status = ARG(1, __u32);
  __u64 address = 0, cq = 0;
  if (status == IB_WC_SUCCESS) return;
  for (__u32 i = 0; !cq && i < REGISTER_WORDS + STACK_WORDS; i++) {
    address = i < REGISTER_WORDS ? read_word((__u64*)p->context + i)
                                 : read_word((__u64*)p->frame + (i - REGISTER_WORDS));
    cq = cq_of_completion(address, status);
  }
  VIEW(struct ib_wc, wc, address);
  // rxe's own probe knows more.
  if (!cq || on_rxe(wc->qp)) return;
  note_failure(p, wc->qp, find_qp_io(wc->qp), wc, status);
  if (status != IB_WC_WR_FLUSH_ERR) finish_with_cq(p, (struct ib_cq*)cq, POLL_BATCH, wc->qp);
}
