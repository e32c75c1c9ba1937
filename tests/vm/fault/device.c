// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Swaps the ops of every RDMA device, and swaps them back when it or this module goes.
#include <linux/delay.h>

#include "fault.h"

#define WRAPPED_OPS(X) \
  X(alloc_mr)          \
  X(reg_user_mr)       \
  X(rereg_user_mr)     \
  X(dereg_mr)          \
  X(modify_qp)         \
  X(destroy_qp)        \
  X(post_send)         \
  X(post_srq_recv)     \
  X(poll_cq)           \
  X(req_notify_cq)

// Not client data: a call can still be on its way in after its device was unwrapped.
static struct fault_device devices[8];
static DEFINE_MUTEX(devices_lock);
static atomic_t calls_inside;

static struct fault_device* find(const struct ib_device* ib) {
  for (int i = 0; i < ARRAY_SIZE(devices); i++) {
    if (devices[i].ib == ib) return &devices[i];
  }
  return NULL;
}

struct fault_device* fault_enter(const struct ib_device* ib) {
  atomic_inc(&calls_inside);
  return find(ib);
}

void fault_leave(struct fault_device** device) { atomic_dec(&calls_inside); }

void fault_each_device(void (*visit)(struct fault_device*)) {
  mutex_lock(&devices_lock);
  for (int i = 0; i < ARRAY_SIZE(devices); i++) {
    if (devices[i].wrapped) visit(&devices[i]);
  }
  mutex_unlock(&devices_lock);
}

static int wrap(struct ib_device* ib) {
  struct fault_device* device;

  mutex_lock(&devices_lock);
  device = find(ib);
  for (int i = 0; !device && i < ARRAY_SIZE(devices); i++) {
    if (!devices[i].wrapped) device = &devices[i];
  }
  if (device) {
    device->ib = ib;
    device->wrapped = true;
    device->real = ib->ops;
    device->real_attrs = ib->attrs;
    atomic_set(&device->live_mrs, 0);
    INIT_LIST_HEAD(&device->leaks);
    fault_advertise_limits(device);
#define X(op) \
  if (ib->ops.op) smp_store_release(&ib->ops.op, fault_##op);
    WRAPPED_OPS(X)
#undef X
  }
  mutex_unlock(&devices_lock);
  return device ? 0 : -ENOSPC;
}

static void unwrap(struct ib_device* ib, void* client_data) {
  struct fault_device* device = find(ib);

  fault_end_unseen();
  mutex_lock(&devices_lock);
  device->wrapped = false;
  fault_free_leaks(device);
#define X(op) WRITE_ONCE(ib->ops.op, device->real.op);
  WRAPPED_OPS(X)
#undef X
  ib->attrs = device->real_attrs;
  mutex_unlock(&devices_lock);
  // From here on, no QP's end would be seen.
  fault_stop_withholding(NULL);
  fault_forget_pool(NULL);
}

static struct ib_client client = {.name = KBUILD_MODNAME, .add = wrap, .remove = unwrap};

static int __init fault_init(void) { return ib_register_client(&client); }

static void __exit fault_exit(void) {
  fault_clear();
  ib_unregister_client(&client);
  // The count misses an op's first and last instructions; the grace periods cover those.
  synchronize_rcu_tasks();
  while (atomic_read(&calls_inside)) msleep(10);
  synchronize_rcu_tasks();
  fault_stop_leaking();
  fault_forget_mrs();
}

module_init(fault_init);
module_exit(fault_exit);
MODULE_DESCRIPTION("Faults for rdmatrace's tests");
MODULE_LICENSE("Dual BSD/GPL");
