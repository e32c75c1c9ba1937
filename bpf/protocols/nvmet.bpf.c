// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The nvme target's core.
#include "bpf/protocols/nvmet_types.h"

// Waits until the backing device has finished the queue's commands.
TIMED_CALL(nvmet_wait_io, RETURNS_VOID)

// Every backend calls it first. The reply's queue head is 0 until the command has ended.
ENTER(nvmet_execute) {
  struct nvmet_req* request = ARG(1, struct nvmet_req*);
  struct nvmet_sq* sq = READ(request, sq);
  struct nvme_completion* reply = READ(request, cqe);
  __u64* qp = bpf_map_lookup_elem(&shared_timing_sqs, &sq);
  if (!qp) return;
  begin_request((__u64)request, *qp, RT_STAGE_BACKING, READ(request, transfer_len),
                (struct witness){(__u64)FIELD(reply, sq_head), bpf_htonl(0xffff0000), 0});
}
