// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Carries an I/O call's arguments from its entry to its return.
#pragma once

#include "bpf/probe.h"

// ARGUMENTS says what the return needs, and REMEMBER keeps it at the entry. CARRY is for a hook
// whose entry does nothing else.
#define ARGUMENTS(name, ...)                                                      \
  static __always_inline struct rt_pending arguments_of_##name(struct probe* p) { \
    return (struct rt_pending){{__VA_ARGS__}};                                    \
  }

#ifdef RT_PINNED
// fexit sees the arguments itself.
#define REMEMBER(call) (void)(call)
#define CARRY(name, ...) ARGUMENTS(name, __VA_ARGS__)
#define RECALL_IF(name, wanted, call) ((wanted) && (*(call) = arguments_of_##name(p), true))
#else
#define REMEMBER(call) remember(p, call)
#define CARRY(name, ...)       \
  ARGUMENTS(name, __VA_ARGS__) \
  ENTER(name) { remember(p, arguments_of_##name(p)); }
#define RECALL_IF(name, wanted, call) (recall(p, call) && (wanted))

// A stack frame names a call whatever its context, also in a tasklet that interrupts the same call.
static __always_inline __u64 call_name(struct probe* p) { return p->frame << 8 | p->hook; }
_Static_assert(RT_HOOK_COUNT <= 256, "a hook must fit in a call's name");

// A call nearly always returns on its CPU before the next one enters, so it waits in a slot of that
// CPU. Only one that finds the slot taken pays for this map.
struct pending_key {
  __u64 call;
  __u64 origin;
};
MAP(shared_pending, HASH, struct pending_key, struct rt_pending, 8192);

// The verifier bounds the search through other CPUs' slots.
enum { MAX_CPUS_WITH_SLOTS = 1024 };

static __always_inline void remember(struct probe* p, struct rt_pending pending) {
  struct rt_slot* slot = &p->cpu->slots[p->hook % RT_SLOTS];
  __u64 call = call_name(p);
  // The same name is left over from a call whose return was missed.
  if ((!slot->call || slot->call == call) && p->cpu_id < MAX_CPUS_WITH_SLOTS) {
    *slot = (struct rt_slot){call, pending};
    return;
  }
  struct pending_key key = {call, config.origin};
  struct rt_pending value = pending;
  if (bpf_map_update_elem(&shared_pending, &key, &value, BPF_ANY)) COUNT(map_full, 1);
}

// For a task that has moved since its entry. Not inlined, so that the verifier checks it once.
__noinline int find_cpu_of(__u64 call) {
  for (__u32 id = 0; id < config.cpus && id < MAX_CPUS_WITH_SLOTS; id++) {
    __u32 key = id;
    struct rt_cpu* cpu = bpf_map_lookup_elem(&cpus, &key);
    if (cpu && cpu->slots[call % RT_SLOTS].call == call) return id;
  }
  return -1;
}

static __always_inline bool recall(struct probe* p, struct rt_pending* pending) {
  struct rt_slot* slot = &p->cpu->slots[p->hook % RT_SLOTS];
  __u64 call = call_name(p);
  if (slot->call != call) {
    struct pending_key key = {call, config.origin};
    struct rt_pending* found = bpf_map_lookup_elem(&shared_pending, &key);
    if (found) {
      *pending = *found;
      bpf_map_delete_elem(&shared_pending, &key);
      return true;
    }
    __u32 id = find_cpu_of(call);
    struct rt_cpu* cpu = bpf_map_lookup_elem(&cpus, &id);
    if (!cpu) return false;
    slot = &cpu->slots[p->hook % RT_SLOTS];
  }
  *pending = slot->pending;
  barrier();
  slot->call = 0;
  return true;
}
#endif
