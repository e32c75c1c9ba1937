// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The fields of nvme's host side that we read.
#pragma once

#include "bpf/kernel.h"

// clang-format off
enum nvme_ctrl_state { NVME_CTRL_NEW };
struct nvmf_ctrl_options {
  char* subsysnqn;
  unsigned long queue_size;
  unsigned int nr_io_queues, nr_write_queues, nr_poll_queues, kato;
} KERNEL_TYPE;
struct delayed_work { struct work_struct work; } KERNEL_TYPE;
struct nvme_ctrl {
  enum nvme_ctrl_state state;
  int instance;
  struct work_struct reset_work;
  __u16 cntlid;
  __u32 queue_count;
  struct nvmf_ctrl_options* opts;
} KERNEL_TYPE;
// clang-format on
