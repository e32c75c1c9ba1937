// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The frame of every program: counting its runs, and sending events.
#pragma once

// clang-format off
#include <linux/bpf.h>
#include <asm/ptrace.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>
#include <bpf/bpf_endian.h>
// clang-format on

#include "bpf/interface.h"
#include "bpf/kernel.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct rt_config config = {};

// The loader makes the rings and sizes `cpus`. Maps named shared_* are one for all objects.
#define MAP(name, kind, key_type, value_type, entries) \
  struct {                                             \
    __uint(type, BPF_MAP_TYPE_##kind);                 \
    __uint(key_size, sizeof(key_type));                \
    __uint(value_size, sizeof(value_type));            \
    __uint(max_entries, entries);                      \
  } name SEC(".maps")

struct event_ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} shared_control SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(key_size, sizeof(__u32));
  __array(values, struct event_ring);
} shared_io SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct rt_cpu));
} cpus SEC(".maps");

struct probe {
  void* context;
  struct rt_cpu* cpu;
  struct rt_hook_counters* counters;
  __u64 frame;  // 0 in a program that probes no function
  __u32 cpu_id;
  __u16 hook;
  __u16 flags;  // added to each event
};

static __always_inline bool open_probe(struct probe* p, __u64 hook, __u64 frame) {
  __u32 id = bpf_get_smp_processor_id(), key = id;
  struct rt_cpu* cpu = bpf_map_lookup_elem(&cpus, &key);
  // Else the compiler may check one copy of a variable hook, and index with another.
  if (!__builtin_constant_p(hook)) barrier_var(hook);
  if (!cpu || hook >= RT_HOOK_COUNT) return false;
  *p = (struct probe){
      .cpu = cpu, .counters = &cpu->hooks[hook], .frame = frame, .cpu_id = id, .hook = hook};
  return true;
}

#define COUNT(counter, amount) __sync_fetch_and_add(&p->counters->counter, amount)

#ifdef RT_PINNED
#include "bpf/pinned/fentry.h"
#else
#include "bpf/kprobe.h"
#endif

#define PROGRAM(name, hook, leaving)                                 \
  static __always_inline void on_##name(struct probe* p);            \
  SEC(SECTION_##leaving) int name(void* context) {                   \
    struct probe p;                                                  \
    if (!open_probe(&p, hook, frame_of(context, leaving))) return 0; \
    p.context = context;                                             \
    p.counters->runs[leaving]++;                                     \
    on_##name(&p);                                                   \
    return 0;                                                        \
  }                                                                  \
  static __always_inline void on_##name(struct probe* p)
#define ENTER(name) PROGRAM(enter_##name, RT_HOOK_##name, 0)
#define LEAVE(name) PROGRAM(leave_##name, RT_HOOK_##name, 1)

// A program that the loader runs on request. Its events describe what is already there.
#define ON_REQUEST(name)                                                    \
  static __always_inline int on_##name(struct probe* p, const __u64* args); \
  SEC("raw_tp") int name(struct bpf_raw_tracepoint_args* ctx) {             \
    struct probe p;                                                         \
    if (!open_probe(&p, RT_HOOK_NONE, 0)) return RT_WALK_FAILED;            \
    p.flags = RT_EXISTING;                                                  \
    return on_##name(&p, ctx->args);                                        \
  }                                                                         \
  static __always_inline int on_##name(struct probe* p, const __u64* args)

// BPF_CORE_READ would also relocate our own structs, where they appear in its first argument.
#define READ(object, ...)                  \
  ({                                       \
    typeof(object) read_from = (object);   \
    BPF_CORE_READ(read_from, __VA_ARGS__); \
  })
#define FIELD(object, field) ((void*)(object) + bpf_core_field_offset(((typeof(object))0)->field))
#define CONTAINER(pointer, type, field) \
  ((type*)((__u64)(pointer)-bpf_core_field_offset(((type*)0)->field)))

static __always_inline __u64 read_word(const void* address) {
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof(word), address);
  return word;
}

// No kernel has this helper, so the verifier refuses a program that can reach it.
static long (*const refuse_program)(void) = (void*)0xbad;

// Interrupts run on stacks of their own. One that borrows the task's stack nests like a call.
static __always_inline bool in_interrupt(struct rt_cpu* cpu, __u64 frame) {
  if (frame - cpu->stack < cpu->stack_size) return false;
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  __u64 size = 0;
  if (bpf_core_field_exists(task->stack_vm_area)) size = READ(task, stack_vm_area, size);
  __u64 stack = (__u64)READ(task, stack);
  cpu->stack = stack;
  // A guessed size could cover an interrupt's stack, so it is not kept.
  cpu->stack_size = size;
  return frame - stack >= (size ?: 32768);
}

static __always_inline void* io_ring(struct probe* p) {
  __u32 index = p->cpu_id % config.io_rings;
  return bpf_map_lookup_elem(&shared_io, &index);
}

static __always_inline void* reserve(struct probe* p, void* ring, __u16 type, __u16 size,
                                     __u16 flags) {
  struct rt_prefix* prefix = ring ? bpf_ringbuf_reserve(ring, sizeof(*prefix) + size, 0) : NULL;
  if (!prefix) {
    COUNT(ring_full, 1);
    return NULL;
  }
  prefix->frame = p->frame;
  prefix->origin = config.origin;
  struct rt_header* header = (struct rt_header*)(prefix + 1);
  __builtin_memset(header, 0, size);
  // Taken after reserving, so an empty ring proves that no earlier event is still to come.
  header->time = bpf_ktime_get_ns();
  header->type = type;
  header->size = size;
  header->hook = p->hook;
  header->flags =
      flags | p->flags | (p->frame && in_interrupt(p->cpu, p->frame) ? RT_INTERRUPT : 0);
  header->tid = (__u32)bpf_get_current_pid_tgid();
  header->cpu = p->cpu_id;
  return header;
}

// The loader polls, which spares the traced path a wake-up.
static __always_inline void submit(void* event) {
  bpf_ringbuf_submit((struct rt_prefix*)event - 1, BPF_RB_NO_WAKEUP);
}

// Sends the event that the block behind it fills in as `e`. The block must not jump out.
#define SEND_TO(ring, name, flags)                                                            \
  for (struct rt_##name##_event* e = reserve(p, ring, RT_EVENT_##name, sizeof(*e), flags); e; \
       submit(e), e = NULL)
#define SEND(name) SEND_TO(&shared_control, name, 0)
#define SEND_ENTRY(name) SEND_TO(&shared_control, name, RT_ENTRY)
#define SEND_ERROR(name) SEND_TO(&shared_control, name, RT_URGENT)
#define SEND_IO(name) SEND_TO(io_ring(p), name, 0)

// For events that can repeat with every I/O. What is held back is counted exactly.
static __always_inline bool within_rate(struct probe* p) {
  __u64 window = bpf_ktime_get_ns() >> 30;
  if (p->counters->window != window) {
    p->counters->window = window;
    p->counters->sent_in_window = 0;
  }
  if (p->counters->sent_in_window++ < 16) return true;
  COUNT(suppressed, 1);
  return false;
}

static __always_inline void send_result(struct probe* p, int result, __u64 object) {
  SEND_TO(&shared_control, result, result < 0 ? RT_RETURN | RT_URGENT : RT_RETURN) {
    e->result = result;
    e->object = object;
  }
}

#define RETURNS_VOID(name) \
  LEAVE(name) { send_result(p, 0, 0); }
#define RETURNS_INT(name) \
  LEAVE(name) { send_result(p, RETURNED(int), 0); }
#define RETURNS_BOOL(name) \
  LEAVE(name) { send_result(p, RETURNED(__u8), 0); }
#define RETURNS_POINTER(name)                                        \
  LEAVE(name) {                                                      \
    __u64 pointer = RETURNED(__u64);                                 \
    bool failed = pointer >= (__u64)-MAX_ERRNO;                      \
    send_result(p, failed ? (int)pointer : 0, failed ? 0 : pointer); \
  }

// A call of which we need only the first argument, or only the time it takes.
#define OBJECT_CALL(name, returns)                  \
  ENTER(name) {                                     \
    SEND_ENTRY(call) { e->object = ARG(1, __u64); } \
  }                                                 \
  returns(name)
#define TIMED_CALL(name, returns) \
  ENTER(name) {                   \
    SEND_ENTRY(call) {}           \
  }                               \
  returns(name)
