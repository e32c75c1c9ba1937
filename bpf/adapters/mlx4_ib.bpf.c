// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The events of a ConnectX-3's CQs. The core gives its own no handler, so they end in the driver.
#include "bpf/async_events.h"

// clang-format off
struct mlx4_cq { int cqn; } KERNEL_TYPE;
struct mlx4_ib_cq { struct ib_cq ibcq; struct mlx4_cq mcq; } KERNEL_TYPE;
enum { EVENT_CQ_ERROR = 0x04 };
// clang-format on

ENTER(mlx4_cq_event) {
  struct mlx4_ib_cq* cq = CONTAINER(ARG(1, __u64), struct mlx4_ib_cq, mcq);
  if (ARG(2, int) != EVENT_CQ_ERROR) return;
  send_async_event(p, (struct async_event){.element = (__u64)&cq->ibcq, .type = IB_EVENT_CQ_ERR});
}
