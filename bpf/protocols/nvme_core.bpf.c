// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Controller states, and the steps of a teardown that lie outside RDMA.
#include "bpf/probe.h"
#include "bpf/protocols/nvme_types.h"

ENTER(nvme_state) {
  struct nvme_ctrl* ctrl = ARG(1, struct nvme_ctrl*);
  SEND_ENTRY(ctrl_state) {
    e->ctrl = (__u64)ctrl;
    e->from = READ(ctrl, state);
    e->to = ARG(2, __u32);
  }
}
RETURNS_BOOL(nvme_state)

OBJECT_CALL(nvme_delete, RETURNS_VOID)
TIMED_CALL(nvme_stop, RETURNS_VOID)
TIMED_CALL(nvme_stop_keep_alive, RETURNS_VOID)
TIMED_CALL(nvme_remove_namespaces, RETURNS_VOID)
TIMED_CALL(nvme_quiesce_io, RETURNS_VOID)
TIMED_CALL(nvme_quiesce_admin, RETURNS_VOID)
TIMED_CALL(nvme_sync_io, RETURNS_VOID)
TIMED_CALL(nvme_cancel_io, RETURNS_VOID)
TIMED_CALL(nvme_cancel_admin, RETURNS_VOID)
TIMED_CALL(nvme_disable, RETURNS_INT)
TIMED_CALL(nvme_shutdown, RETURNS_INT)
TIMED_CALL(nvme_remove_io_tags, RETURNS_VOID)
TIMED_CALL(nvme_remove_admin_tags, RETURNS_VOID)
TIMED_CALL(nvme_uninit, RETURNS_VOID)
