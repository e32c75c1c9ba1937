// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Requests of the block layer.
#pragma once

#include "bpf/io/timing.h"

// clang-format off
struct blk_mq_hw_ctx { void* driver_data; unsigned int queue_num; } KERNEL_TYPE;
enum mq_rq_state { MQ_RQ_IN_FLIGHT = 1 };
struct request {
  struct blk_mq_hw_ctx* mq_hctx;
  int tag;
  unsigned int __data_len;
  enum mq_rq_state state;
} KERNEL_TYPE;
// clang-format on

static __always_inline void begin_block_request(struct request* rq, struct ib_qp* qp) {
  begin_request((__u64)rq, (__u64)qp, RT_STAGE_COMMAND, READ(rq, __data_len),
                (struct witness){(__u64)FIELD(rq, state), ~0U, MQ_RQ_IN_FLIGHT});
}
