// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Completions that are kept from their consumer, or turned into errors.
#include "fault.h"

#define VENDOR_ERROR 0x81

// The CQs that look empty, each for its own reason, and the one whose worker sleeps.
static struct ib_cq* withheld;
static struct ib_cq* undrained;
static struct ib_cq* stalled;

static bool is_held(struct ib_cq* cq) {
  return cq == READ_ONCE(withheld) || cq == READ_ONCE(undrained);
}

static void release(struct ib_cq** held) {
  struct ib_cq* cq = xchg(held, NULL);

  if (!cq) return;
  // The interrupt that the consumer is still waiting for.
  local_bh_disable();
  cq->comp_handler(cq, cq->cq_context);
  local_bh_enable();
}

void fault_command_posted(struct ib_qp* qp) {
  if (FAULT(withhold_completions)) cmpxchg(&withheld, NULL, qp->recv_cq);
}

// Of that module's QPs, only the server's have a context.
void fault_reply_posted(struct ib_qp* qp) {
  if (FAULT(withhold_nfsd_sends) && fault_owned_by(qp->pd, "rpcrdma") && qp->qp_context) {
    cmpxchg(&withheld, NULL, qp->send_cq);
  }
}

void fault_drain_posted(struct ib_qp* qp) {
  if (FAULT(block_drain) && fault_owned_by(qp->pd, "nvme_rdma")) {
    cmpxchg(&undrained, NULL, qp->send_cq);
  }
  // Only a CQ that is polled from a workqueue may sleep.
  if (FAULT(block_cq_worker) && qp->send_cq->poll_ctx == IB_POLL_WORKQUEUE) {
    cmpxchg(&stalled, NULL, qp->send_cq);
  }
}

// NULL stands for any CQ. The fault is spent, so that the retried command succeeds.
void fault_stop_withholding(struct ib_cq* cq) {
  struct ib_cq* held = READ_ONCE(withheld);

  if (!held || (cq && cq != held)) return;
  atomic_set(&fault_parameters.withhold_completions, 0);
  release(&withheld);
}

void fault_release_cqs(void) {
  if (!FAULT(withhold_completions) && !FAULT(withhold_nfsd_sends)) release(&withheld);
  if (!FAULT(block_drain)) release(&undrained);
  if (!FAULT(block_cq_worker)) WRITE_ONCE(stalled, NULL);
}

static bool is_host_send(const struct ib_wc* wc) {
  return wc->status == IB_WC_SUCCESS && wc->opcode == IB_WC_SEND &&
         fault_owned_by(wc->qp->pd, "nvme_rdma");
}

// Such a softirq may run inside a probe, and its own probes are then skipped. unseen.c is for that.
static bool interrupts_a_task(void) {
  return in_serving_softirq() && !is_idle_task(current) && !strstarts(current->comm, "ksoftirqd/");
}

noinline int fault_poll_cq(struct ib_cq* cq, int entries, struct ib_wc* wc) {
  FAULT_DEVICE(device, cq->device);
  int polled;

  if (is_held(cq)) return 0;
  if (cq == READ_ONCE(stalled)) fault_block_while(&fault_parameters.block_cq_worker);
  polled = device->real.poll_cq(cq, entries, wc);
  for (int i = 0; i < polled && FAULT(fail_completions) > 0 && !interrupts_a_task(); i++) {
    if (is_host_send(&wc[i]) && FAULT_STRIKES(fail_completions)) {
      wc[i].status = IB_WC_RETRY_EXC_ERR;
      wc[i].vendor_err = VENDOR_ERROR;
    }
  }
  return polled;
}

noinline int fault_req_notify_cq(struct ib_cq* cq, enum ib_cq_notify_flags flags) {
  FAULT_DEVICE(device, cq->device);
  int missed = device->real.req_notify_cq(cq, flags);

  // Told of missed events, the poller would spin on a CQ that looks empty.
  return is_held(cq) ? 0 : missed;
}
