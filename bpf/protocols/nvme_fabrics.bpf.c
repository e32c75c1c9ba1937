// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands that set up and disable a controller. A positive result is an NVMe status.
#include "bpf/probe.h"

ENTER(nvme_property_set) {
  SEND_ENTRY(property_set) {
    e->ctrl = ARG(1, __u64);
    e->offset = ARG(2, __u32);
    e->value = ARG(3, __u32);
  }
}
RETURNS_INT(nvme_property_set)

ENTER(nvme_connect_admin) {
  SEND_ENTRY(ctrl_queue) { e->ctrl = ARG(1, __u64); }
}
RETURNS_INT(nvme_connect_admin)

ENTER(nvme_connect_io) {
  SEND_ENTRY(ctrl_queue) {
    e->ctrl = ARG(1, __u64);
    e->qid = ARG(2, __u16);
  }
}
RETURNS_INT(nvme_connect_io)
