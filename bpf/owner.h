// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Who owns a PD, CQ, QP, MR or CM id.
#pragma once

#include "bpf/probe.h"

static __always_inline __u32 owner_pid(struct rdma_restrack_entry* res) {
  struct task_struct* task = READ(res, task);
  return task ? READ(task, tgid) : 0;
}

static __always_inline void read_owner(rt_char32* name, struct rdma_restrack_entry* res) {
  struct task_struct* task = READ(res, task);
  if (task)
    BPF_CORE_READ_STR_INTO(name, task, group_leader, comm);
  else
    bpf_probe_read_kernel_str(name, sizeof(*name), READ(res, kern_name));
}
