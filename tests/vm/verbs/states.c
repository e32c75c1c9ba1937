// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Connects RoCE QPs by hand, so that a case can get any step wrong.
#include <arpa/inet.h>

#include "verbs.h"

static int required_mask(enum ibv_qp_state state) {
  switch (state) {
    case IBV_QPS_INIT: return IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
    case IBV_QPS_RTR:
      return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    case IBV_QPS_RTS:
      return IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
             IBV_QP_MAX_QP_RD_ATOMIC;
    default: return 0;
  }
}

int move_to(struct pair* pair, struct end* end, enum ibv_qp_state state, int omitted_mask) {
  const struct end* peer = end == &pair->requester ? &pair->responder : &pair->requester;
  int gid_index;
  union ibv_gid gid = pair_gid(pair, &gid_index);
  struct ibv_qp_attr attr = {
      .qp_state = state,
      .port_num = 1,
      .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
      .ah_attr = {.is_global = 1,
                  .port_num = 1,
                  .grh = {.dgid = gid, .sgid_index = gid_index, .hop_limit = 1}},
      .path_mtu = IBV_MTU_1024,
      .dest_qp_num = peer->qp->qp_num,
      .max_dest_rd_atomic = 1,
      .max_rd_atomic = 1,
      .min_rnr_timer = 1,
      .timeout = pair->timeout,
      // rxe takes 7 to mean for ever.
      .retry_cnt = 3,
      .rnr_retry = 3,
  };

  if (options.peer) {
    // The GID of an IPv4 address ends with it.
    REQUIRE(inet_pton(AF_INET, options.peer, &attr.ah_attr.grh.dgid.raw[12]) == 1);
    attr.dest_qp_num = end->qp->qp_num;
  }
  return ibv_modify_qp(end->qp, &attr, (IBV_QP_STATE | required_mask(state)) & ~omitted_mask);
}

void bring_up(struct pair* pair, struct end* end) {
  REQUIRE(!move_to(pair, end, IBV_QPS_INIT, 0));
  REQUIRE(!move_to(pair, end, IBV_QPS_RTR, 0));
  REQUIRE(!move_to(pair, end, IBV_QPS_RTS, 0));
}
