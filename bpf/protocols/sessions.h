// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Sessions and timeouts of the protocols that need no events of their own.
#pragma once

#include "bpf/qp_io.h"

// A string of its own would be a constant, and the loader allows none but the configuration.
#define NAME_MODULE(name) \
  _Pragma("unroll") for (__u32 i = 0; i < sizeof(name); i++) e->module[i] = (name)[i]

static __always_inline void send_channel(struct probe* p, void* session, struct ib_qp* qp,
                                         void* cm_id) {
  SEND(channel) {
    e->qp = (__u64)qp;
    e->session = (__u64)session;
    e->cm_id = (__u64)cm_id;
  }
}

static __always_inline void send_session_end(struct probe* p, void* session) {
  SEND(gone) {
    e->object = (__u64)session;
    e->kind = RT_OBJECT_SESSION;
  }
}

// Recovery wipes the queues, so they are read at the timeout. It must be a program's last step.
static __always_inline void finish_timeout(struct probe* p, struct ib_qp* qp) {
  if (!qp) return;
  send_qp_counts(p, qp, RT_AT_TIMEOUT);
  finish_with_queues(p, qp, RT_AT_TIMEOUT);
}
