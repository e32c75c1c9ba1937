// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An adapter with few MRs, short page lists, a slow deregistration, or a rereg that changes keys.
#include "fault.h"

// The MRs that count against the limit: not DMA MRs, nor those older than this module.
static DEFINE_XARRAY(counted);

static unsigned long index_of(const struct ib_mr* mr) { return (unsigned long)mr / sizeof(long); }

static bool reserve(struct fault_device* device) {
  int limit = FAULT(mr_limit);

  if (atomic_inc_return(&device->live_mrs) <= limit || !limit) return true;
  atomic_dec(&device->live_mrs);
  return false;
}

// Ends a reservation with the driver's answer.
static struct ib_mr* settle(struct fault_device* device, struct ib_mr* mr) {
  if (IS_ERR(mr) || xa_insert(&counted, index_of(mr), xa_mk_value(1), GFP_KERNEL)) {
    atomic_dec(&device->live_mrs);
  }
  return mr;
}

noinline struct ib_mr* fault_alloc_mr(struct ib_pd* pd, enum ib_mr_type type, u32 max_num_sg) {
  FAULT_DEVICE(device, pd->device);

  if (FAULT(max_num_sg) && max_num_sg > FAULT(max_num_sg)) return ERR_PTR(-EINVAL);
  if (FAULT(mr_fail_after) >= 0 && !FAULT_STRIKES(mr_fail_after)) return ERR_PTR(-FAULT(mr_errno));
  if (!reserve(device)) return ERR_PTR(-FAULT(mr_errno));
  return settle(device, device->real.alloc_mr(pd, type, max_num_sg));
}

noinline struct ib_mr* fault_reg_user_mr(struct ib_pd* pd, u64 start, u64 length, u64 iova,
                                         int access, struct ib_udata* udata) {
  FAULT_DEVICE(device, pd->device);

  if (!reserve(device)) return ERR_PTR(-FAULT(mr_errno));
  return settle(device, device->real.reg_user_mr(pd, start, length, iova, access, udata));
}

noinline struct ib_mr* fault_rereg_user_mr(struct ib_mr* mr, int flags, u64 start, u64 length,
                                           u64 iova, int access, struct ib_pd* pd,
                                           struct ib_udata* udata) {
  FAULT_DEVICE(device, mr->device);
  struct ib_mr* successor;

  // Only the driver knows the old rights, so a new MR needs them stated.
  if (!FAULT(rereg_new_mr) || !(flags & IB_MR_REREG_ACCESS)) {
    return device->real.rereg_user_mr(mr, flags, start, length, iova, access, pd, udata);
  }
  if (!(flags & IB_MR_REREG_TRANS)) {
    start = iova = mr->iova;
    length = mr->length;
  }
  atomic_inc(&device->live_mrs);
  successor = settle(device, device->real.reg_user_mr(pd, start, length, iova, access, udata));
  if (!IS_ERR(successor)) {
    successor->iova = iova;
    successor->length = length;
  }
  return successor;
}

noinline int fault_dereg_mr(struct ib_mr* mr, struct ib_udata* udata) {
  FAULT_DEVICE(device, mr->device);

  if (fault_selected(mr->pd)) fault_delay(FAULT(dereg_mr_ms), &fault_parameters.dereg_mr_slept_us);
  if (xa_erase(&counted, index_of(mr))) atomic_dec(&device->live_mrs);
  return device->real.dereg_mr(mr, udata);
}

void fault_advertise_limits(struct fault_device* device) {
  struct ib_device_attr* attrs = &device->ib->attrs;
  const struct ib_device_attr* real = &device->real_attrs;
  bool advertise = FAULT(advertise);

  attrs->max_mr = advertise && FAULT(mr_limit) ? FAULT(mr_limit) : real->max_mr;
  attrs->max_fast_reg_page_list_len =
      advertise && FAULT(max_num_sg) ? FAULT(max_num_sg) : real->max_fast_reg_page_list_len;
}

void fault_forget_mrs(void) { xa_destroy(&counted); }
