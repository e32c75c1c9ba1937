// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a driver tells of a device, a port, a QP, a CQ or an SRQ, outside any completion.
#pragma once

#include "bpf/probe.h"

// clang-format off
enum { IB_EVENT_CQ_ERR, IB_EVENT_QP_FATAL, IB_EVENT_QP_REQ_ERR, IB_EVENT_QP_ACCESS_ERR,
       IB_EVENT_PATH_MIG_ERR = 7, IB_EVENT_DEVICE_FATAL, IB_EVENT_PORT_ACTIVE, IB_EVENT_PORT_ERR,
       IB_EVENT_SRQ_ERR = 14, IB_EVENT_SRQ_LIMIT_REACHED, IB_EVENT_QP_LAST_WQE_REACHED,
       IB_EVENT_WQ_FATAL = 19 };
// clang-format on

// The kernel's ib_event. Its layout has never changed, so a module needs no BTF for it.
struct async_event {
  __u64 device;
  __u64 element;
  __u32 type;
};

static __always_inline void send_async_event(struct probe* p, struct async_event event) {
  __u32 type = event.type;
  bool of_qp = (type >= IB_EVENT_QP_FATAL && type <= IB_EVENT_PATH_MIG_ERR) ||
               type == IB_EVENT_QP_LAST_WQE_REACHED;
  bool of_srq = type == IB_EVENT_SRQ_ERR || type == IB_EVENT_SRQ_LIMIT_REACHED;
  // These come once for each change of a state. The others can come with every message.
  bool rare = (type >= IB_EVENT_QP_FATAL && type <= IB_EVENT_QP_ACCESS_ERR) ||
              (type >= IB_EVENT_PATH_MIG_ERR && type <= IB_EVENT_PORT_ERR) ||
              type == IB_EVENT_SRQ_ERR;
  if (!rare && !within_rate(p)) return;
  SEND_TO(&shared_control, async_event, rare || type == IB_EVENT_CQ_ERR ? RT_URGENT : 0) {
    e->device = event.device;
    e->async_event = type;
    if (of_qp)
      e->qp = event.element;
    else if (of_srq)
      e->srq = event.element;
    else if (type == IB_EVENT_CQ_ERR)
      e->cq = event.element;
    else if (type != IB_EVENT_DEVICE_FATAL && type != IB_EVENT_WQ_FATAL)
      e->port = (__u8)event.element;
  }
}

// A function whose first argument is an ib_event.
#define EVENT_HANDLER(name)                                      \
  ENTER(name) {                                                  \
    struct async_event event = {};                               \
    bpf_probe_read_kernel(&event, sizeof(event), ARG(1, void*)); \
    send_async_event(p, event);                                  \
  }
