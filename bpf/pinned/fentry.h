// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How a program on fentry or fexit sees its call. The loader names the function.
#pragma once

#define SECTION_0 "fentry"
#define SECTION_1 "fexit"

// Shared code cannot take typed pointers. Negating one twice makes it a number to the verifier.
static __always_inline __u64 as_number(__u64 pointer) {
  asm volatile("%0 = -%0; %0 = -%0" : "+r"(pointer));
  return pointer;
}

// The context lies on the call's stack.
static __always_inline __u64 frame_of(void* context, bool leaving) {
  return as_number((__u64)context);
}

// Cheaper than ARG, but the verifier allows it only for numbers and pointers to structs.
#define PLAIN_ARG(n, type) ((type)as_number(((const __u64*)p->context)[n - 1]))
#define ARG(n, type)                                \
  ({                                                \
    __u64 argument = 0;                             \
    bpf_get_func_arg(p->context, n - 1, &argument); \
    (type) argument;                                \
  })
#define PROBED_ADDRESS bpf_get_func_ip(p->context)
#define RETURNED(type)                       \
  ({                                         \
    __u64 returned = 0;                      \
    bpf_get_func_ret(p->context, &returned); \
    (type) returned;                         \
  })
