// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The births and deaths of the connection managers' ids. These are no calls of the model: one that
// hangs is still named by the rdma_cm call around it.
#pragma once

#include "bpf/probe.h"

// Each private structure starts with its id. The entry is there for the count of missed returns.
#define MAKES_ID(hook)                   \
  ENTER(hook) {}                         \
  LEAVE(hook) {                          \
    __u64 id = RETURNED(__u64);          \
    if (id >= (__u64)-MAX_ERRNO) return; \
    SEND(cm_id) { e->id = id; }          \
  }
#define DESTROYS_ID(hook)                  \
  ENTER(hook) {                            \
    SEND(cm_id) { e->id = ARG(1, __u64); } \
  }
