// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the nvme target's core and its RDMA transport share.
#pragma once

#include "bpf/io/timing.h"

// clang-format off
struct nvmet_subsys { char* subsysnqn; } KERNEL_TYPE;
struct nvmet_ctrl { struct nvmet_subsys* subsys; __u16 cntlid; __u32 kato; } KERNEL_TYPE;
struct nvmet_sq { struct nvmet_ctrl* ctrl; } KERNEL_TYPE;
struct nvme_completion { __le16 sq_head; } KERNEL_TYPE;
struct nvmet_req {
  struct nvme_completion* cqe;
  struct nvmet_sq* sq;
  unsigned long transfer_len;
} KERNEL_TYPE;
// clang-format on

// The core knows nothing of the transport, which therefore leaves the QP of each I/O queue here.
MAP(shared_timing_sqs, LRU_HASH, __u64, __u64, MAX_QPS);
