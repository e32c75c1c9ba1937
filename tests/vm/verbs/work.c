// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Posting and polling.
#include <unistd.h>

#include "verbs.h"

void post_receives(struct end* end, int count, uint32_t length) {
  struct ibv_sge sge = {(uintptr_t)end->buffer, length, end->mr->lkey};
  struct ibv_recv_wr wr = {.sg_list = &sge, .num_sge = 1}, *bad;

  for (; wr.wr_id < (uint64_t)count; wr.wr_id++) REQUIRE(!ibv_post_recv(end->qp, &wr, &bad));
}

int post_send(struct end* end, enum ibv_wr_opcode opcode, const void* remote, uint32_t rkey) {
  struct ibv_sge sge = {(uintptr_t)end->buffer, MESSAGE_SIZE, end->mr->lkey};
  struct ibv_send_wr wr = {
      .sg_list = &sge, .num_sge = 1, .opcode = opcode, .wr.rdma = {(uintptr_t)remote, rkey}};
  struct ibv_send_wr* bad;

  return ibv_post_send(end->qp, &wr, &bad);
}

int next_status(struct end* end, int timeout_ms) {
  struct ibv_wc wc;

  for (int waited = 0; waited <= timeout_ms; waited++) {
    int polled = ibv_poll_cq(end->cq, 1, &wc);
    REQUIRE(polled >= 0);
    if (polled) return wc.status;
    usleep(1000);
  }
  return NO_COMPLETION;
}

// Waits for a completion that has to come, and reports its status as `name`.
int expect_status(struct end* end, const char* name) {
  int status = next_status(end, 20000);

  REQUIRE(status != NO_COMPLETION);
  fact_text(name, ibv_wc_status_str(status));
  return status;
}
