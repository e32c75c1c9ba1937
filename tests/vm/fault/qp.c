// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// QP modifies and destroys that are slow, stuck or wrong.
#include "fault.h"

static struct ib_qp* left_in_reset;

noinline int fault_modify_qp(struct ib_qp* qp, struct ib_qp_attr* attr, int mask,
                             struct ib_udata* udata) {
  FAULT_DEVICE(device, qp->device);
  bool to_init = (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_INIT;
  bool to_error = (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_ERR;

  if (to_init && fault_owned_by(qp->pd, "nvmet_rdma") && FAULT_STRIKES(target_qp_in_reset)) {
    WRITE_ONCE(left_in_reset, qp);
    return 0;
  }
  if (to_init && fault_owned_by(qp->pd, "nvme_rdma")) fault_watch_pool(qp);
  if (to_error) {
    // Error recovery has to get through.
    fault_forget_pool(qp);
    fault_stop_withholding(qp->recv_cq);
    if (fault_selected(qp->pd)) {
      fault_delay(FAULT(modify_qp_ms), &fault_parameters.modify_qp_slept_us);
    }
  }
  return device->real.modify_qp(qp, attr, mask, udata);
}

noinline int fault_destroy_qp(struct ib_qp* qp, struct ib_udata* udata) {
  FAULT_DEVICE(device, qp->device);

  fault_forget_pool(qp);
  fault_stop_withholding(qp->recv_cq);
  // Today's nvmet destroys such a QP at once; adapters move it to ERR first, which RESET forbids.
  if (cmpxchg(&left_in_reset, qp, NULL) == qp) {
    struct ib_qp_attr attr = {.qp_state = IB_QPS_ERR};

    pr_info("rdma_fault: moving QP %u to ERR gave %d\n", qp->qp_num,
            ib_modify_qp(qp, &attr, IB_QP_STATE));
  }
  if (fault_selected(qp->pd)) {
    WARN(FAULT_STRIKES(warn_in_destroy_qp), "rdma_fault: QP %u is still busy\n", qp->qp_num);
    fault_delay(FAULT(destroy_qp_ms), &fault_parameters.destroy_qp_slept_us);
    fault_block_while(&fault_parameters.block_destroy_qp);
  }
  return device->real.destroy_qp(qp, udata);
}
