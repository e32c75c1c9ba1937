// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Connects two QPs of this module through rdma_cm, which works on RoCE and on iWARP.
#include <rdma/rdma_cm.h>

#include "fault.h"

// The address of lab's dummy link.
#define ADDRESS 0x0a000001
#define TIMEOUT_MS 20000

int fault_await(struct completion* event) {
  return wait_for_completion_timeout(event, msecs_to_jiffies(TIMEOUT_MS)) ? 0 : -ETIMEDOUT;
}

static void on_completion(struct ib_cq* cq, void* end) {
  complete(&((struct fault_end*)end)->completed);
}

// siw calls this without asking whether there is one.
static void on_qp_event(struct ib_event* event, void* context) {}

static int create_qp(struct fault_end* end) {
  struct ib_cq_init_attr cq_attr = {.cqe = 8};
  struct ib_qp_init_attr attr = {
      .event_handler = on_qp_event,
      .qp_type = IB_QPT_RC,
      .sq_sig_type = IB_SIGNAL_ALL_WR,
      .cap = {.max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1},
  };

  end->message = kzalloc(FAULT_MESSAGE_SIZE, GFP_KERNEL | __GFP_NOFAIL);
  end->pd = ib_alloc_pd(end->id->device, 0);
  if (IS_ERR(end->pd)) return PTR_ERR(end->pd);
  // Not ib_alloc_cq, whose poller would take the completions.
  end->cq = ib_create_cq(end->id->device, on_completion, NULL, end, &cq_attr);
  if (IS_ERR(end->cq)) return PTR_ERR(end->cq);
  attr.send_cq = attr.recv_cq = end->cq;
  return rdma_create_qp(end->id, end->pd, &attr);
}

// A step that fails ends the chain, and fault_connect_pair then times out.
static int on_cm_event(struct rdma_cm_id* id, struct rdma_cm_event* event) {
  struct rdma_conn_param parameters = {.retry_count = 7};
  struct fault_end* end = id->context;
  int error = 0;

  switch (event->event) {
    case RDMA_CM_EVENT_ADDR_RESOLVED: error = rdma_resolve_route(id, TIMEOUT_MS); break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      error = create_qp(end) ?: rdma_connect_locked(id, &parameters);
      break;
    case RDMA_CM_EVENT_CONNECT_REQUEST:
      end->id = id;
      error = create_qp(end) ?: rdma_accept(id, &parameters);
      break;
    case RDMA_CM_EVENT_ESTABLISHED: complete(&end->established); break;
    default: break;
  }
  if (error) pr_err("rdma_fault: after %s: %d\n", rdma_event_msg(event->event), error);
  return 0;
}

static struct rdma_cm_id* open_end(struct fault_end* end) {
  init_completion(&end->established);
  init_completion(&end->completed);
  return rdma_create_id(&init_net, on_cm_event, end, RDMA_PS_TCP, IB_QPT_RC);
}

int fault_connect_pair(struct fault_pair* pair) {
  struct sockaddr_in any_port = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(ADDRESS)};
  struct sockaddr* bound;
  int error;

  pair->listener = open_end(&pair->receiver);
  pair->sender.id = open_end(&pair->sender);
  if (IS_ERR(pair->listener) || IS_ERR(pair->sender.id)) return -ENOMEM;
  bound = (struct sockaddr*)&pair->listener->route.addr.src_addr;
  error = rdma_bind_addr(pair->listener, (struct sockaddr*)&any_port);
  if (!error) error = rdma_listen(pair->listener, 1);
  if (!error) error = rdma_resolve_addr(pair->sender.id, NULL, bound, TIMEOUT_MS);
  if (!error) error = fault_await(&pair->sender.established);
  return error ?: fault_await(&pair->receiver.established);
}

static void close_end(struct fault_end* end) {
  if (IS_ERR_OR_NULL(end->id)) return;
  if (end->id->qp) {
    rdma_disconnect(end->id);
    rdma_destroy_qp(end->id);
  }
  rdma_destroy_id(end->id);
  if (!IS_ERR_OR_NULL(end->cq)) ib_destroy_cq(end->cq);
  if (!IS_ERR_OR_NULL(end->pd)) ib_dealloc_pd(end->pd);
  kfree(end->message);
}

void fault_close_pair(struct fault_pair* pair) {
  if (!IS_ERR_OR_NULL(pair->listener)) rdma_destroy_id(pair->listener);
  close_end(&pair->sender);
  close_end(&pair->receiver);
  *pair = (struct fault_pair){};
}
