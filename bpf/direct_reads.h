// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads for the I/O path. The helper costs about 80 instructions; from Linux 6.2 on, an address can
// be cast to a type and then read directly, with the same safety. `config.cast_type` is a struct of
// 128 plain bytes, which stands for whatever lies there.
#pragma once

#include "bpf/probe.h"

static void* (*const cast_address)(const void* address, __u32 type) = (void*)RT_CAST_CALL;

// Like READ, for one field.
#define PEEK(object, field)                                             \
  ({                                                                    \
    typeof(object) peek_at = (object);                                  \
    const void* peek_address = FIELD(peek_at, field);                   \
    typeof(peek_at->field) peeked;                                      \
    __u32 peek_type = config.cast_type;                                 \
    if (peek_type)                                                      \
      peeked = *(typeof(peeked)*)cast_address(peek_address, peek_type); \
    else                                                                \
      bpf_probe_read_kernel(&peeked, sizeof(peeked), peek_address);     \
    peeked;                                                             \
  })

// Declares `name`, through which the fields of a small kernel struct can be read.
#define VIEW(type, name, address)                                        \
  __u64 name##_words[12];                                                \
  const type* name = (const type*)name##_words;                          \
  if (bpf_core_type_size(type) > sizeof(name##_words)) refuse_program(); \
  if (config.cast_type)                                                  \
    name = cast_address((void*)(address), config.cast_type);             \
  else                                                                   \
    bpf_probe_read_kernel(name##_words, bpf_core_type_size(type), (void*)(address))

// When one op wraps another, only the outer one may count. A probe sits a few instructions in.
#define IS_OP_OF(address, device, op) ((__u64)(address) - (__u64)PEEK(device, ops.op) < 32)
#define IS_OP(address, object, op)                      \
  ({                                                    \
    struct ib_device* op_device = PEEK(object, device); \
    IS_OP_OF(address, op_device, op);                   \
  })
