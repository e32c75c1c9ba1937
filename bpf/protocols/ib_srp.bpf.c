// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The SRP initiator's reconnect and removal.
#include "bpf/async_events.h"
#include "bpf/probe.h"

// clang-format off
struct Scsi_Host { unsigned int host_no; } KERNEL_TYPE;
struct srp_rport { void* lld_data; } KERNEL_TYPE;
struct srp_target_port {
  __u32 ch_count;
  struct Scsi_Host* scsi_host;
  struct work_struct remove_work;
} KERNEL_TYPE;
// clang-format on

static __always_inline void send_target(struct probe* p, struct srp_target_port* target) {
  SEND_ENTRY(srp_target) {
    e->target = (__u64)target;
    e->scsi_host = READ(target, scsi_host, host_no);
    e->channels = READ(target, ch_count);
  }
}

ENTER(srp_reconnect) { send_target(p, READ(ARG(1, struct srp_rport*), lld_data)); }
RETURNS_INT(srp_reconnect)

ENTER(srp_remove) { send_target(p, CONTAINER(ARG(1, __u64), struct srp_target_port, remove_work)); }
RETURNS_VOID(srp_remove)

TIMED_CALL(srp_resolve, RETURNS_INT)
TIMED_CALL(srp_create_channel, RETURNS_INT)
TIMED_CALL(srp_login, RETURNS_INT)
TIMED_CALL(srp_free_channel, RETURNS_VOID)

EVENT_HANDLER(srp_qp_event)
