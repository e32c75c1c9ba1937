// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Modules coming and going. These tracepoints are the core kernel's, so they pin no module.
#include "bpf/probe.h"

struct module {
  char name[56];
} KERNEL_TYPE;

static __always_inline int send_module(struct bpf_raw_tracepoint_args* ctx, __u32 change) {
  struct probe probe, *p = &probe;
  struct module* module = (struct module*)ctx->args[0];
  if (!open_probe(p, RT_HOOK_NONE, 0)) return 0;
  SEND(module) {
    BPF_CORE_READ_STR_INTO(&e->name, module, name);
    e->change = change;
  }
  return 0;
}

SEC("raw_tp/module_load") int trace_module_load(struct bpf_raw_tracepoint_args* ctx) {
  return send_module(ctx, RT_MODULE_LOADED);
}

SEC("raw_tp/module_free") int trace_module_free(struct bpf_raw_tracepoint_args* ctx) {
  return send_module(ctx, RT_MODULE_UNLOADED);
}

TIMED_CALL(module_init, RETURNS_INT)
