// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Bugs of a kernel consumer, for the kernel's own tools to report. Each has a healthy twin.
#include <linux/delay.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_cm.h>

#include "fault.h"

struct fault_session {
  refcount_t users;
  struct mutex state_lock, queue_lock;
  spinlock_t list_lock;
  struct work_struct work;
  struct rdma_cm_id* id;
  struct ib_device* device;
  int port;
};

static bool healthy;
static struct fault_session session;

static noinline void fault_read_port(struct work_struct* work) {
  session.port = READ_ONCE(session.id->port_num);
}

static noinline void fault_run_work(work_func_t function) {
  INIT_WORK(&session.work, function);
  schedule_work(&session.work);
  flush_work(&session.work);
}

static noinline void fault_use_after_free(void) {
  struct fault_pair pair = {};

  if (!fault_connect_pair(&pair)) session.id = pair.sender.id;
  if (session.id && healthy) fault_run_work(fault_read_port);
  fault_close_pair(&pair);
  if (session.id && !healthy) fault_run_work(fault_read_port);
}

static noinline void fault_change_state(void) {
  mutex_lock(&session.state_lock);
  mutex_lock(&session.queue_lock);
  mutex_unlock(&session.queue_lock);
  mutex_unlock(&session.state_lock);
}

static noinline void fault_flush_queue(void) {
  mutex_lock(&session.queue_lock);
  if (!healthy) mutex_lock(&session.state_lock);
  if (!healthy) mutex_unlock(&session.state_lock);
  mutex_unlock(&session.queue_lock);
}

static noinline void fault_lock_inversion(void) {
  fault_change_state();
  fault_flush_queue();
}

static noinline void fault_put_session(void) {
  if (refcount_dec_and_test(&session.users)) session.port = 0;
  barrier_data(&session);
}

static noinline void fault_refcount_underflow(void) {
  refcount_set(&session.users, healthy ? 2 : 1);
  fault_put_session();
  fault_put_session();
  session.port = 1;
}

static noinline void fault_sleep_under_lock(void) {
  spin_lock(&session.list_lock);
  kfree(kmalloc(64, healthy ? GFP_ATOMIC : GFP_KERNEL));
  spin_unlock(&session.list_lock);
}

// A pointer that is left on a stack keeps one object alive, so there are several.
static noinline void fault_forget_buffers(void) {
  for (int i = 0; i < 8; i++) {
    void* buffer = kzalloc(192, GFP_KERNEL);

    barrier_data(buffer);
    if (healthy) kfree(buffer);
  }
}

static __always_inline u32 fault_port_of(struct rdma_cm_id* id) { return READ_ONCE(id->port_num); }

static noinline void fault_note_port(struct rdma_cm_id* id) {
  session.port = fault_port_of(id);
  barrier_data(id);
}

static noinline void fault_null_pointer(void) {
  static struct rdma_cm_id some_id;

  WRITE_ONCE(session.id, healthy ? &some_id : NULL);
  fault_note_port(READ_ONCE(session.id));
  session.id = NULL;
}

static noinline void fault_query_link(struct work_struct* work) {
  u16 speed;
  u8 width;

  session.port = ib_get_eth_speed(session.device, 1, &speed, &width);
  ib_device_put(session.device);
}

// A notifier runs under the rtnl lock, which the query takes too.
static int fault_link_changed(struct notifier_block* self, unsigned long event, void* info) {
  if (event != NETDEV_CHANGE || session.device) return NOTIFY_DONE;
  session.device = ib_device_get_by_netdev(netdev_notifier_info_to_dev(info), RDMA_DRIVER_UNKNOWN);
  if (session.device) schedule_work(&session.work);
  if (!healthy) flush_work(&session.work);
  return NOTIFY_OK;
}

// The hung tasks stay, and so does the lock.
static noinline void fault_flush_under_rtnl(void) {
  struct notifier_block notifier = {.notifier_call = fault_link_changed};
  struct net_device* link;

  INIT_WORK(&session.work, fault_query_link);
  register_netdevice_notifier(&notifier);
  rtnl_lock();
  for_each_netdev(&init_net, link) dev_change_flags(link, link->flags ^ IFF_DEBUG, NULL);
  rtnl_unlock();
  unregister_netdevice_notifier(&notifier);
  flush_work(&session.work);
}

static const struct {
  const char* name;
  void (*commit)(void);
} bugs[] = {
    {"use-after-free", fault_use_after_free},
    {"lock-inversion", fault_lock_inversion},
    {"refcount-underflow", fault_refcount_underflow},
    {"sleep-under-lock", fault_sleep_under_lock},
    {"leak", fault_forget_buffers},
    {"null-pointer", fault_null_pointer},
    {"deadlock", fault_flush_under_rtnl},
};

static int set_bug(const char* text, const struct kernel_param* parameter) {
  size_t skipped = str_has_prefix(text, "no-");

  healthy = skipped != 0;
  session = (struct fault_session){};
  mutex_init(&session.state_lock);
  mutex_init(&session.queue_lock);
  spin_lock_init(&session.list_lock);
  for (int i = 0; i < ARRAY_SIZE(bugs); i++) {
    if (!sysfs_streq(text + skipped, bugs[i].name)) continue;
    bugs[i].commit();
    return 0;
  }
  return -EINVAL;
}

static const struct kernel_param_ops bug_ops = {.set = set_bug};
module_param_cb(bug, &bug_ops, NULL, 0200);
