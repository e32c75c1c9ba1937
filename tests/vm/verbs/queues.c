// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Mistakes with queues and QP states.
#include <string.h>
#include <unistd.h>

#include "verbs.h"

enum { RECEIVES = 5, SHORT_RECEIVE = 64, SETTLE_MS = 200 };

static bool send_fails(struct pair* pair) {
  fact("length", MESSAGE_SIZE);
  REQUIRE(!post_send(&pair->requester, IBV_WR_SEND, NULL, 0));
  return expect_status(&pair->requester, "status") != IBV_WC_SUCCESS;
}

static bool was_refused(int error) {
  if (error) fact_text("error", strerrorname_np(error));
  return error != 0;
}

// Reuses a pair whose responder has flushed its receives; returns whether it met the flushes.
static bool reuse_meets_flushes(struct pair* pair) {
  struct end *requester = &pair->requester, *responder = &pair->responder;
  int status, flushes = 0;

  // Flushing is asynchronous, and a reset drops what it has not reached.
  usleep(SETTLE_MS * 1000);
  for (int i = 0; options.healthy && i < RECEIVES; i++) {
    REQUIRE(next_status(responder, 10000) == IBV_WC_WR_FLUSH_ERR);
  }
  REQUIRE(!move_to(pair, responder, IBV_QPS_RESET, 0));
  REQUIRE(!move_to(pair, requester, IBV_QPS_RESET, 0));
  bring_up(pair, requester);
  bring_up(pair, responder);
  post_receives(responder, 1, BUFFER_SIZE);
  REQUIRE(!send_fails(pair));
  while ((status = next_status(responder, 10000)) == IBV_WC_WR_FLUSH_ERR) flushes++;
  REQUIRE(status == IBV_WC_SUCCESS);
  fact("flushes", flushes);
  return flushes > 0;
}

bool leftover(struct pair* pair) {
  pair_connect(pair);
  post_receives(&pair->responder, RECEIVES, BUFFER_SIZE);
  REQUIRE(!move_to(pair, &pair->responder, IBV_QPS_ERR, 0));
  return reuse_meets_flushes(pair);
}

// Two mistakes. The twin still writes without rights, but drains before the reset.
bool leftover_after_error(struct pair* pair) {
  struct end* responder = &pair->responder;

  pair_connect(pair);
  post_receives(responder, RECEIVES, BUFFER_SIZE);
  fact("used_rkey", responder->mr->lkey);
  REQUIRE(!post_send(&pair->requester, IBV_WR_RDMA_WRITE, responder->buffer, responder->mr->lkey));
  REQUIRE(expect_status(&pair->requester, "write_status") == IBV_WC_REM_ACCESS_ERR);
  return reuse_meets_flushes(pair);
}

bool rnr(struct pair* pair) {
  pair_connect(pair);
  if (options.healthy) post_receives(&pair->responder, 1, BUFFER_SIZE);
  return send_fails(pair);
}

bool peer_gone(struct pair* pair) {
  // 67 ms a try.
  if (!options.healthy) pair->timeout = 14;
  pair_connect(pair);
  if (options.healthy) {
    post_receives(&pair->responder, 1, BUFFER_SIZE);
  } else {
    end_destroy_qp(&pair->responder);
  }
  return send_fails(pair);
}

// Sends to --peer, where the same case with --pause answers. Without that, the retries run out.
bool namesake(struct pair* pair) {
  require(options.peer, "reading --peer");
  if (!options.healthy) pair->timeout = 14;
  pair_create_qps(pair);
  bring_up(pair, &pair->requester);
  post_receives(&pair->requester, 1, BUFFER_SIZE);
  if (options.pause) await_signal();
  return send_fails(pair);
}

bool short_receive(struct pair* pair) {
  uint32_t length = options.healthy ? MESSAGE_SIZE : SHORT_RECEIVE;

  pair_connect(pair);
  post_receives(&pair->responder, 1, length);
  fact("receive_length", length);
  send_fails(pair);
  return expect_status(&pair->responder, "receive_status") != IBV_WC_SUCCESS;
}

bool cq_overflow(struct pair* pair) {
  int sends, received = 0;

  pair->responder_cq_size = 3;
  pair_connect(pair);
  // Drivers round the size up.
  sends = pair->responder.cq->cqe + !options.healthy;
  post_receives(&pair->responder, sends, BUFFER_SIZE);
  for (int i = 0; i < sends; i++) {
    REQUIRE(!post_send(&pair->requester, IBV_WR_SEND, NULL, 0));
    REQUIRE(next_status(&pair->requester, 20000) != NO_COMPLETION);
  }
  usleep(SETTLE_MS * 1000);
  while (next_status(&pair->responder, 0) == IBV_WC_SUCCESS) received++;
  fact("cq_size", pair->responder.cq->cqe);
  fact("sent", sends);
  fact("received", received);
  return received < sends;
}

bool reset_to_rts(struct pair* pair) {
  pair_create_qps(pair);
  if (options.healthy) {
    REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_INIT, 0));
    REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_RTR, 0));
  }
  return was_refused(move_to(pair, &pair->requester, IBV_QPS_RTS, 0));
}

bool missing_attribute(struct pair* pair) {
  pair_create_qps(pair);
  REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_INIT, 0));
  return was_refused(
      move_to(pair, &pair->requester, IBV_QPS_RTR, options.healthy ? 0 : IBV_QP_DEST_QPN));
}

bool early_send(struct pair* pair) {
  pair_create_qps(pair);
  bring_up(pair, &pair->responder);
  post_receives(&pair->responder, 1, BUFFER_SIZE);
  REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_INIT, 0));
  REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_RTR, 0));
  if (!options.healthy) return was_refused(post_send(&pair->requester, IBV_WR_SEND, NULL, 0));
  REQUIRE(!move_to(pair, &pair->requester, IBV_QPS_RTS, 0));
  return send_fails(pair);
}
