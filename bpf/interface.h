// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the programs and the loader share besides events. None of it reaches a trace.
#pragma once

#include "bpf/events.h"
#include "bpf/hooks.h"

// NOLINTBEGIN(modernize-*): shared with the BPF programs, which are C.

// Each loaded object's only read-only variable.
struct rt_config {
  rt_u32 origin;  // tells the loader which object, and so which module build, sent an event
  rt_u32 page_size;
  rt_u32 io;
  rt_u32 io_rings;
  rt_u32 cpus;
  // How far a device's op lies from the function that is probed in its place; by rt_side.
  rt_s32 post_stubs[3];
  // How far an op lies from the function of this module that stands in for it; 0 if none does.
  rt_s32 stand_in;
  rt_u32 light;
  rt_u32 timing;
  rt_u32 cast_type;  // see bpf/direct_reads.h; 0 on a kernel that has none
};

// No kernel has this helper. The loader puts the kernel's bpf_rdonly_cast() in its place.
enum { RT_CAST_CALL = 0x7ca57 };

// Stands before each event in a ring.
struct rt_prefix {
  rt_u64 frame;  // the stack pointer of the call, the same at its entry and its return
  rt_u32 origin;
};

struct rt_hook_counters {
  rt_u64 runs[2];  // entry, return
  rt_u64 ring_full;
  rt_u64 map_full;
  rt_u64 suppressed;
  rt_u64 window;  // of the rate limit
  rt_u64 sent_in_window;
};

// The arguments of an I/O call, from its entry until its return.
struct rt_pending {
  rt_u64 args[3];
};

struct rt_slot {
  rt_u64 call;  // 0 while the slot is free
  struct rt_pending pending;
};

enum { RT_SLOTS = 4 };

// One per CPU, in a mapped array: a lookup by system call would blind the probes on that CPU.
// The kernel runs one kprobe program at a time on a CPU. Pinned programs can interrupt each other,
// though never themselves: so they use no slots, and all counters but `runs` are added atomically.
struct rt_cpu {
  struct rt_slot slots[RT_SLOTS];
  rt_u64 stack, stack_size;  // of the task that last sent an event
  struct rt_hook_counters hooks[RT_HOOK_COUNT];
} __attribute__((aligned(64)));

struct rt_holder_key {
  rt_u64 device;
  rt_u64 pid;
};

struct rt_holder_count {
  rt_u64 mrs;
  rt_char32 owner;
};

// The `list_objects` program returns the next index to visit, or one of these.
enum { RT_WALK_DONE = 0, RT_WALK_FAILED = 1 };

// NOLINTEND(modernize-*)
