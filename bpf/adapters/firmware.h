// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The two events of a command to an adapter's firmware.
#pragma once

#include "bpf/held_back.h"
#include "bpf/pending.h"

// `adapter` may be null.
static __always_inline void send_command(struct probe* p, enum rdma_driver_id driver,
                                         struct pci_dev* adapter, __u16 opcode, bool by_process) {
  if (is_held_back()) return;
  SEND_ENTRY(firmware_command) {
    e->command = driver << 16 | opcode;
    e->by_process = by_process;
    if (bpf_core_field_exists(adapter->dev))
      bpf_probe_read_kernel_str(e->adapter, sizeof(e->adapter), READ(adapter, dev.kobj.name));
  }
}

static __always_inline void send_answer(struct probe* p, int result, __u32 status, __u32 syndrome,
                                        __u64 waited_ns) {
  if (is_held_back()) return;
  SEND_TO(&shared_control, firmware_answer, result ? RT_RETURN | RT_URGENT : RT_RETURN) {
    e->result = result;
    e->status = status;
    e->syndrome = syndrome;
    e->waited_ns = waited_ns;
  }
}
