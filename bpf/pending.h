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
#define REMEMBER(...)
#define CARRY(name, ...) ARGUMENTS(name, __VA_ARGS__)
#define RECALL_IF(name, wanted, call) ((wanted) && (*(call) = arguments_of_##name(p), true))
// For a hook whose entry counts the calls: its return does nothing at all unless it is wanted.
#define LEAVE_IF(name, wanted)                                                                 \
  static __always_inline void on_leave_##name(struct probe* p, const struct rt_pending* call); \
  SEC(SECTION_1) int leave_##name(void* context) {                                             \
    struct probe probe = {context}, *p = &probe;                                               \
    if (!(wanted) || !open_probe(p, RT_HOOK_##name, frame_of(context, true))) return 0;        \
    p->context = context;                                                                      \
    struct rt_pending call = arguments_of_##name(p);                                           \
    on_leave_##name(p, &call);                                                                 \
    return 0;                                                                                  \
  }                                                                                            \
  static __always_inline void on_leave_##name(struct probe* p, const struct rt_pending* call)
#else
#define REMEMBER(...) remember(p, (struct rt_pending){{__VA_ARGS__}})
#define CARRY(name, ...)       \
  ARGUMENTS(name, __VA_ARGS__) \
  ENTER(name) { remember(p, arguments_of_##name(p)); }
#define RECALL_IF(name, wanted, call) recall_if(p, wanted, call)
#define LEAVE_IF(name, wanted)                                                                    \
  static __always_inline void on_recalled_##name(struct probe* p, const struct rt_pending* call); \
  LEAVE(name) {                                                                                   \
    struct rt_pending call;                                                                       \
    if (recall_if(p, wanted, &call)) on_recalled_##name(p, &call);                                \
  }                                                                                               \
  static __always_inline void on_recalled_##name(struct probe* p, const struct rt_pending* call)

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

static __always_inline bool recall_if(struct probe* p, bool wanted, struct rt_pending* pending) {
  struct rt_slot* slot = &p->cpu->slots[p->hook % RT_SLOTS];
  __u64 call = call_name(p);
  if (slot->call != call) {
    struct pending_key key = {call, config.origin};
    struct rt_pending* found = bpf_map_lookup_elem(&shared_pending, &key);
    if (found) {
      *pending = *found;
      bpf_map_delete_elem(&shared_pending, &key);
      return wanted;
    }
    __u32 id = find_cpu_of(call);
    struct rt_cpu* cpu = bpf_map_lookup_elem(&cpus, &id);
    if (!cpu) return false;
    slot = &cpu->slots[p->hook % RT_SLOTS];
  }
  if (!wanted) {
    slot->call = 0;
    return false;
  }
  *pending = slot->pending;
  barrier();
  slot->call = 0;
  return true;
}

static __always_inline bool recall(struct probe* p, struct rt_pending* pending) {
  return recall_if(p, true, pending);
}
#endif
