// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Carries an I/O call's arguments from its entry to its return.
#pragma once

#include "bpf/probe.h"

// A stack frame names a call whatever its context, also in a tasklet that interrupts the same call.
struct pending_key {
  __u64 frame;
  __u32 hook;
  __u32 origin;
};

struct pending {
  __u64 args[6];
};

MAP(shared_pending, HASH, struct pending_key, struct pending, 8192);

static __always_inline void remember(struct probe* p, struct pending call) {
  struct pending_key key = {p->frame, p->hook, config.origin};
  if (bpf_map_update_elem(&shared_pending, &key, &call, BPF_ANY)) p->counters->map_full++;
}

static __always_inline bool recall(struct probe* p, struct pending* call) {
  struct pending_key key = {p->frame, p->hook, config.origin};
  struct pending* found = bpf_map_lookup_elem(&shared_pending, &key);
  if (!found) return false;
  *call = *found;
  bpf_map_delete_elem(&shared_pending, &key);
  return true;
}
