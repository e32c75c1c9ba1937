// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A kernel consumer that makes a CQ, a QP and MRs and abandons them until their device goes.
#include "fault.h"

struct leak {
  struct list_head entry;
  struct ib_cq* cq;
  struct ib_qp* qp;
  int mr_count;
  struct ib_mr* mrs[];
};

static noinline int fault_abandon_objects(struct ib_pd* pd, struct leak* leak, int mrs) {
  struct ib_qp_init_attr attr = {
      .qp_type = IB_QPT_RC,
      .cap = {.max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1},
  };

  leak->cq = ib_alloc_cq(pd->device, NULL, 8, 0, IB_POLL_DIRECT);
  if (IS_ERR(leak->cq)) return PTR_ERR(leak->cq);
  attr.send_cq = attr.recv_cq = leak->cq;
  leak->qp = ib_create_qp(pd, &attr);
  if (IS_ERR(leak->qp)) return PTR_ERR(leak->qp);
  while (leak->mr_count < mrs) {
    struct ib_mr* mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1);

    if (IS_ERR(mr)) return PTR_ERR(mr);
    leak->mrs[leak->mr_count++] = mr;
  }
  return 0;
}

static void leak_on(struct fault_device* device) {
  int mrs = clamp(FAULT(leak_mrs), 0, 256);
  struct leak* leak;
  int error;

  if (IS_ERR_OR_NULL(device->leak_pd)) device->leak_pd = ib_alloc_pd(device->ib, 0);
  error = PTR_ERR_OR_ZERO(device->leak_pd);
  if (!error) {
    leak = kzalloc(struct_size(leak, mrs, mrs), GFP_KERNEL | __GFP_NOFAIL);
    list_add(&leak->entry, &device->leaks);
    error = fault_abandon_objects(device->leak_pd, leak, mrs);
    if (FAULT(leak_for_good)) {
      list_del(&leak->entry);
      device->leak_pd = NULL;
    }
  }
  if (error) pr_err("rdma_fault: could not plant a leak: %d\n", error);
}

void fault_leak_requested(void) {
  while (FAULT_STRIKES(leak)) fault_each_device(leak_on);
}

static void leak_once(struct work_struct* work) { fault_each_device(leak_on); }
static DECLARE_WORK(leak_work, leak_once);

// For callers that may not sleep.
void fault_leak_soon(void) { schedule_work(&leak_work); }

void fault_stop_leaking(void) { cancel_work_sync(&leak_work); }

void fault_free_leaks(struct fault_device* device) {
  struct leak *leak, *next;

  list_for_each_entry_safe(leak, next, &device->leaks, entry) {
    while (leak->mr_count) ib_dereg_mr(leak->mrs[--leak->mr_count]);
    if (!IS_ERR_OR_NULL(leak->qp)) ib_destroy_qp(leak->qp);
    if (!IS_ERR(leak->cq)) ib_free_cq(leak->cq);
    list_del(&leak->entry);
    kfree(leak);
  }
  if (!IS_ERR_OR_NULL(device->leak_pd)) ib_dealloc_pd(device->leak_pd);
  device->leak_pd = NULL;
}
