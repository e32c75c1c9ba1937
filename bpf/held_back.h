// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Threads that are inside a call which is only counted. What that call does is left out with it.
#pragma once

#include "bpf/probe.h"

MAP(shared_held, LRU_HASH, __u32, __u64, 256);

static __always_inline void hold_back(bool held) {
  __u32 thread = bpf_get_current_pid_tgid();
  __u64 now = bpf_ktime_get_ns();
  if (held)
    bpf_map_update_elem(&shared_held, &thread, &now, BPF_ANY);
  else
    bpf_map_delete_elem(&shared_held, &thread);
}

// The call's return may have been missed, so this holds for a second at most.
static __always_inline bool is_held_back(void) {
  __u32 thread = bpf_get_current_pid_tgid();
  __u64* since = bpf_map_lookup_elem(&shared_held, &thread);
  return since && bpf_ktime_get_ns() - *since < 1000000000;
}
