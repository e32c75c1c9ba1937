// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The completions of the kernel's own QPs.
#pragma once

#include "bpf/io/work.h"

// Consumers reuse a wr_id only after its completion, so the newest match is the one. Not inlined,
// so that the verifier checks the loop once.
__noinline int find_send(__u64 qp, __u64 wr_id) {
  struct qp_io* io = find_qp_io((struct ib_qp*)qp);
  if (!io) return -1;
  for (__u32 age = 1; age <= RECENT_SENDS && age <= io->next_send; age++) {
    __u32 slot = (io->next_send - age) % RECENT_SENDS;
    // Each round reads afresh: the verifier would follow every bound that it learns on the way.
    barrier();
    if (io->sends[slot].wr_id == wr_id) return slot;
  }
  return -1;
}

static __always_inline void note_failure(struct probe* p, struct ib_qp* qp, struct qp_io* io,
                                         const struct ib_wc* wc, __u32 status) {
  if (config.timing) forget_request(send_key((__u64)qp, wc->wr_id));
  if (!count_failed_completion(io, status) || (!io && !within_rate(p))) return;
  struct work work = {.wr_id = wc->wr_id, .opcode = RT_OPCODE_UNKNOWN};
  __u8 side = RT_SIDE_UNKNOWN;
  __u32 slot = find_send((__u64)qp, work.wr_id);
  if (io && slot < RECENT_SENDS) {
    work = io->sends[slot];
    side = RT_SIDE_SEND;
  } else if (io && !config.light && wc->opcode & IB_WC_RECV) {
    work.length = io->last_recv.length;
    side = RT_SIDE_RECV;
  }
  if (status != IB_WC_WR_FLUSH_ERR &&
      (work.opcode == IB_WR_REG_MR || work.opcode == IB_WR_LOCAL_INV))
    send_key_history(p->hook, (__u64)READ(qp, device), work.key);
  SEND_TO(&shared_control, completion, status == IB_WC_WR_FLUSH_ERR ? 0 : RT_URGENT) {
    DESCRIBE_WORK(work, side);
    e->status = status;
    e->vendor_err = wc->vendor_err;
  }
}

// `wc` is a view. Returns whether it is an error other than a flush.
static __always_inline bool note_completion(struct probe* p, const struct ib_wc* wc,
                                            struct ib_qp* qp, struct qp_io* io) {
  __u32 status = wc->status;
  if (status != IB_WC_SUCCESS) {
    note_failure(p, qp, io, wc, status);
    return status != IB_WC_WR_FLUSH_ERR;
  }
  bool received = wc->opcode & IB_WC_RECV;
  struct work work = {.opcode = RT_OPCODE_UNKNOWN};
  if (received && wc->wc_flags & IB_WC_WITH_INVALIDATE) {
    work.key = wc->ex.invalidate_rkey;
    note_invalidation(identify(qp, io), work.key, RT_KEY_INVALIDATED_BY_PEER);
  }
  if (io) {
    __sync_fetch_and_add(received ? &io->recv_completions : &io->send_completions, 1);
    if (work.key) io->last_invalidated = work.key;
    if (!received && wc->wr_id == io->timed_wr_id) io->good_post_ns = io->timed_post_ns;
  }
  if (config.timing && !received) end_request(send_key((__u64)qp, wc->wr_id));
  if (!config.io) return false;
  work.wr_id = wc->wr_id;
  work.length = wc->byte_len;
  SEND_IO(completion) { DESCRIBE_WORK(work, received ? RT_SIDE_RECV : RT_SIDE_SEND); }
  return false;
}
