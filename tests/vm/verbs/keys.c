// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// RDMA WRITEs, or with --read READs, whose key is wrong in some way.
#include <rdma/ib_user_verbs.h>
#include <string.h>
#include <unistd.h>

#include "verbs.h"

enum {
  LOCAL = IBV_ACCESS_LOCAL_WRITE,
  REMOTE = LOCAL | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
  EXCESS = 100,
};

// Larger than the MR, so that an access past its end could not hurt.
static _Alignas(BUFFER_SIZE) char region[2 * BUFFER_SIZE];

// The rights with which the access would succeed, and those with which it just would not.
static int enough(void) {
  return LOCAL | (options.read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE);
}
static int not_enough(void) { return LOCAL | (REMOTE & ~enough()); }

static struct ibv_mr* register_region(struct ibv_pd* pd, int access) {
  struct ibv_mr* mr = ibv_reg_mr(pd, region, BUFFER_SIZE, access);
  REQUIRE(mr);
  return mr;
}

// The MR that a case starts with. With --pause, it is older than a recording begun meanwhile.
static struct ibv_mr* first_mr(struct ibv_pd* pd, int access) {
  struct ibv_mr* mr = register_region(pd, access);

  fact_address("mr_address", region);
  fact("mr_length", BUFFER_SIZE);
  fact("first_rkey", mr->rkey);
  if (options.pause) await_signal();
  return mr;
}

static struct ibv_pd* other_pd(struct pair* pair) {
  struct ibv_pd* pd = ibv_alloc_pd(pair->context);
  REQUIRE(pd);
  return pd;
}

// The rxe provider has no rereg, so this writes the uverbs command that ibv_rereg_mr would.
static bool reregister(struct ibv_mr* mr, int flags, struct ibv_pd* pd, int access) {
  struct ib_uverbs_rereg_mr_resp response = {0};
  struct {
    struct ib_uverbs_cmd_hdr header;
    struct ib_uverbs_rereg_mr body;
  } command = {
      {IB_USER_VERBS_CMD_REREG_MR, sizeof(command) / 4, sizeof(response) / 4},
      {.response = (uintptr_t)&response,
       .mr_handle = mr->handle,
       .flags = flags,
       .pd_handle = pd->handle,
       .access_flags = access},
  };

  if (write(mr->context->cmd_fd, &command, sizeof(command)) != sizeof(command)) return false;
  mr->lkey = response.lkey;
  mr->rkey = response.rkey;
  mr->pd = pd;
  return true;
}

static bool data_moved(struct pair* pair, const char* remote) {
  // An iWARP write completes before it arrives, whatever the peer then makes of it.
  for (int waited = 0; waited < (options.healthy ? 10000 : 300); waited++) {
    if (!memcmp(pair->requester.buffer, remote, MESSAGE_SIZE)) return true;
    usleep(1000);
  }
  return false;
}

// rxe fails the responder only after its NAK has left, and --light reads the MR then.
static void await_error_state(struct end* end) {
  struct ibv_qp_attr attr;
  struct ibv_qp_init_attr init;

  for (int waited = 0; !end->id && waited < 10000; waited++) {
    REQUIRE(!ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
    if (attr.qp_state == IBV_QPS_ERR) return;
    usleep(1000);
  }
}

// Ends a case: makes the access, deregisters `mr`, and returns whether the access was refused.
static bool refused(struct pair* pair, struct ibv_mr* mr, uint32_t rkey, size_t offset) {
  enum ibv_wr_opcode opcode = options.read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
  struct ibv_pd* pd = mr->pd;

  fact("current_rkey", mr->rkey);
  fact("used_rkey", rkey);
  fact_address("address", region + offset);
  fact("length", MESSAGE_SIZE);
  pair_connect(pair);
  REQUIRE(!post_send(&pair->requester, opcode, region + offset, rkey));
  int status = expect_status(&pair->requester, "status");
  bool moved = status == IBV_WC_SUCCESS && data_moved(pair, region + offset);
  if (status == IBV_WC_REM_ACCESS_ERR) await_error_state(&pair->responder);
  REQUIRE(!ibv_dereg_mr(mr));
  if (pd != pair->pd) REQUIRE(!ibv_dealloc_pd(pd));
  return !moved;
}

bool stale_key(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, REMOTE);
  uint32_t old = mr->rkey;

  REQUIRE(!ibv_dereg_mr(mr));
  mr = register_region(pair->pd, REMOTE);
  return refused(pair, mr, options.healthy ? mr->rkey : old, 0);
}

bool rereg_rights(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, REMOTE);

  REQUIRE(reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, pair->pd,
                     options.healthy ? enough() : not_enough()));
  return refused(pair, mr, mr->rkey, 0);
}

bool rereg_pd(struct pair* pair) {
  struct ibv_pd* other = other_pd(pair);
  struct ibv_mr* mr = first_mr(options.healthy ? other : pair->pd, REMOTE);

  REQUIRE(reregister(mr, IBV_REREG_MR_CHANGE_PD, options.healthy ? pair->pd : other, 0));
  if (options.healthy) REQUIRE(!ibv_dealloc_pd(other));
  return refused(pair, mr, mr->rkey, 0);
}

bool rereg_key(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, enough());
  uint32_t old = mr->rkey;

  REQUIRE(reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, pair->pd, REMOTE));
  require(mr->rkey != old, "getting a new key, which takes `lab fault rereg_new_mr=1`");
  return refused(pair, mr, options.healthy ? mr->rkey : old, 0);
}

// Some drivers give an MR the rkey 0 until it has remote rights; the peer was told too early.
bool zero_key(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, LOCAL);

  if (!reregister(mr, IBV_REREG_MR_CHANGE_ACCESS, pair->pd, REMOTE)) {
    REQUIRE(!ibv_dereg_mr(mr));
    mr = register_region(pair->pd, REMOTE);
  }
  return refused(pair, mr, options.healthy ? mr->rkey : 0, 0);
}

bool no_rights(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, options.healthy ? enough() : not_enough());
  return refused(pair, mr, mr->rkey, 0);
}

bool out_of_bounds(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, REMOTE);
  size_t excess = options.healthy ? 0 : EXCESS;

  fact("excess", excess);
  return refused(pair, mr, mr->rkey, BUFFER_SIZE - MESSAGE_SIZE + excess);
}

bool wrong_pd(struct pair* pair) {
  struct ibv_mr* mr = first_mr(options.healthy ? pair->pd : other_pd(pair), REMOTE);
  return refused(pair, mr, mr->rkey, 0);
}

bool unknown_key(struct pair* pair) {
  struct ibv_mr* mr = first_mr(pair->pd, REMOTE);
  // An index that no test gets near, yet below those of rxe's memory windows.
  return refused(pair, mr, options.healthy ? mr->rkey : 0x07654321, 0);
}

// The request's own buffer has a key that is gone.
bool stale_lkey(struct pair* pair) {
  pair_connect(pair);
  struct end* end = &pair->requester;
  struct ibv_mr* remote = register_region(pair->pd, REMOTE);
  struct ibv_mr* own = ibv_reg_mr(pair->pd, end->buffer, MESSAGE_SIZE, REMOTE);
  REQUIRE(own);
  struct ibv_mr used = *own, *usual = end->mr;

  fact("used_lkey", used.lkey);
  if (!options.healthy) REQUIRE(!ibv_dereg_mr(own));
  end->mr = &used;
  // siw carries out a request within the post, if it can.
  bool failed =
      post_send(end, options.read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, region, remote->rkey) ||
      expect_status(end, "status") != IBV_WC_SUCCESS || !data_moved(pair, region);
  end->mr = usual;
  if (options.healthy) REQUIRE(!ibv_dereg_mr(own));
  REQUIRE(!ibv_dereg_mr(remote));
  return failed;
}

// The receive is longer than its MR.
bool short_lkey(struct pair* pair) {
  pair_connect(pair);
  struct end* end = &pair->responder;
  struct ibv_mr* usual = end->mr;

  end->mr = ibv_reg_mr(pair->pd, end->buffer, options.healthy ? MESSAGE_SIZE : EXCESS, LOCAL);
  REQUIRE(end->mr);
  fact("used_lkey", end->mr->lkey);
  post_receives(end, 1, MESSAGE_SIZE);
  REQUIRE(!post_send(&pair->requester, IBV_WR_SEND, NULL, 0));
  bool failed = expect_status(end, "status") != IBV_WC_SUCCESS;
  expect_status(&pair->requester, "send_status");
  REQUIRE(!ibv_dereg_mr(end->mr));
  end->mr = usual;
  return failed;
}
