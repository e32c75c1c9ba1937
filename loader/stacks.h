// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Kernel stacks, as the kernel itself names their frames.
#pragma once

#include "loader/accounting.h"

namespace rdmatrace {

OwnedEvent stack_event(uint32_t thread, rt_occasion occasion);

// Threads that are blocked in RDMA or storage code, and workers that are busy with it.
void post_blocked_workers(rt_occasion occasion, const Post& post);

// The state letter of ps(1); 'X' if the thread is gone.
char thread_state(uint32_t thread);

}  // namespace rdmatrace
