// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes and unmakes the two QPs that every case uses.
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "verbs.h"

static void open_end(struct end* end, int fill) {
  end->buffer = aligned_alloc(BUFFER_SIZE, BUFFER_SIZE);
  REQUIRE(end->buffer);
  memset(end->buffer, fill, BUFFER_SIZE);
}

void pair_open(struct pair* pair) {
  // rdma_cm only connects QPs of the contexts that it opened itself.
  struct ibv_context** contexts = rdma_get_devices(NULL);

  require(contexts && contexts[0], "finding an RDMA device");
  // A timeout of 18 is a second, which a busy emulator needs.
  *pair =
      (struct pair){.context = contexts[0], .responder_cq_size = 2 * QUEUE_DEPTH, .timeout = 18};
  rdma_free_devices(contexts);
  pair->pd = ibv_alloc_pd(pair->context);
  REQUIRE(pair->pd);
  open_end(&pair->requester, 'q');
  open_end(&pair->responder, 's');
  fact_text("device", ibv_get_device_name(pair->context->device));
}

bool pair_is_iwarp(const struct pair* pair) {
  return pair->context->device->transport_type == IBV_TRANSPORT_IWARP;
}

union ibv_gid pair_gid(const struct pair* pair, int* index) {
  union ibv_gid gid;

  for (*index = 0;; ++*index) {
    require(!ibv_query_gid(pair->context, 1, *index, &gid), "finding an IPv4 GID");
    if (IN6_IS_ADDR_V4MAPPED((struct in6_addr*)gid.raw)) return gid;
  }
}

void end_create(struct pair* pair, struct end* end) {
  bool responds = end == &pair->responder;
  int cq_size = responds ? pair->responder_cq_size : 2 * QUEUE_DEPTH;

  end->mr = ibv_reg_mr(pair->pd, end->buffer, BUFFER_SIZE,
                       IBV_ACCESS_LOCAL_WRITE |
                           // On iWARP the answer to a READ arrives as a write.
                           (pair_is_iwarp(pair) ? IBV_ACCESS_REMOTE_WRITE : 0));
  REQUIRE(end->mr);
  end->cq = ibv_create_cq(pair->context, cq_size, NULL, NULL, 0);
  REQUIRE(end->cq);

  struct ibv_qp_init_attr attr = {
      .send_cq = end->cq,
      .recv_cq = end->cq,
      .cap = {.max_send_wr = QUEUE_DEPTH,
              .max_recv_wr = QUEUE_DEPTH,
              .max_send_sge = 1,
              .max_recv_sge = 1},
      .qp_type = IBV_QPT_RC,
      .sq_sig_all = 1,
  };
  if (end->id) {
    REQUIRE(!rdma_create_qp(end->id, pair->pd, &attr));
    end->qp = end->id->qp;
  } else {
    end->qp = ibv_create_qp(pair->pd, &attr);
    REQUIRE(end->qp);
  }
  fact(responds ? "responder_qp" : "requester_qp", end->qp->qp_num);
}

void pair_create_qps(struct pair* pair) {
  end_create(pair, &pair->requester);
  end_create(pair, &pair->responder);
}

void pair_connect(struct pair* pair) {
  if (pair_is_iwarp(pair)) {
    iwarp_connect(pair);
    return;
  }
  pair_create_qps(pair);
  bring_up(pair, &pair->requester);
  bring_up(pair, &pair->responder);
}

void end_destroy_qp(struct end* end) {
  if (!end->qp) return;
  if (end->id) {
    rdma_destroy_qp(end->id);
    REQUIRE(!rdma_destroy_id(end->id));
  } else {
    REQUIRE(!ibv_destroy_qp(end->qp));
  }
  end->qp = NULL;
}

static void close_end(struct end* end) {
  end_destroy_qp(end);
  REQUIRE(!ibv_destroy_cq(end->cq));
  REQUIRE(!ibv_dereg_mr(end->mr));
  free(end->buffer);
}

void pair_close(struct pair* pair) {
  // This fails when an error has already closed the connection.
  if (pair->requester.id) rdma_disconnect(pair->requester.id);
  close_end(&pair->requester);
  close_end(&pair->responder);
  REQUIRE(!ibv_dealloc_pd(pair->pd));
}
