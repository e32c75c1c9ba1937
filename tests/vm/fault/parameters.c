// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The module's parameters, and the waits that they control.
#include <linux/delay.h>

#include "fault.h"

struct fault_parameters fault_parameters = {
#define X(name, initial) .name = ATOMIC_INIT(initial),
    FAULT_PARAMETERS(X)
#undef X
};

static char only[MODULE_NAME_LEN];
module_param_string(only, only, sizeof(only), 0644);

static DECLARE_WAIT_QUEUE_HEAD(changed);

bool fault_selected(const struct ib_pd* pd) {
  // A write through sysfs leaves its newline in the value.
  return sysfs_streq(only, "") || (pd && pd->res.kern_name && sysfs_streq(only, pd->res.kern_name));
}

noinline void fault_delay(int ms, atomic_t* slept_us) {
  ktime_t start = ktime_get();

  if (ms <= 0) return;
  usleep_range(ms * 1000UL, ms * 1000UL + 100);
  atomic_add(ktime_us_delta(ktime_get(), start), slept_us);
}

noinline void fault_block_while(atomic_t* parameter) {
  wait_event(changed, !atomic_read(parameter));
}

static void apply(void) {
  fault_each_device(fault_advertise_limits);
  fault_update_pools();
  fault_release_cqs();
  fault_leak_requested();
  wake_up_all(&changed);
}

void fault_clear(void) {
#define X(name, initial) atomic_set(&fault_parameters.name, initial);
  FAULT_PARAMETERS(X)
#undef X
  only[0] = '\0';
  apply();
  fault_end_unseen();
}

static int set_number(const char* text, const struct kernel_param* parameter) {
  int value;
  int error = kstrtoint(text, 0, &value);

  if (error) return error;
  atomic_set(parameter->arg, value);
  apply();
  return 0;
}

static int get_number(char* text, const struct kernel_param* parameter) {
  return sysfs_emit(text, "%d\n", atomic_read(parameter->arg));
}

static const struct kernel_param_ops number_ops = {.set = set_number, .get = get_number};
#define X(name, initial) module_param_cb(name, &number_ops, &fault_parameters.name, 0644);
FAULT_PARAMETERS(X)
#undef X

static int set_clear(const char* text, const struct kernel_param* parameter) {
  fault_clear();
  return 0;
}

static const struct kernel_param_ops clear_ops = {.set = set_clear};
module_param_cb(clear, &clear_ops, NULL, 0200);
