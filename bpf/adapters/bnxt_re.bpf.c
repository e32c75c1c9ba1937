// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands of Broadcom's adapters.
#include "bpf/adapters/firmware.h"

// clang-format off
struct bnxt_qplib_rcfw { struct pci_dev* pdev; } KERNEL_TYPE;
struct bnxt_qplib_cmdqmsg { __u8 *req, *resp; } KERNEL_TYPE;
// clang-format on

static __always_inline __u8 read_byte(const __u8* address) {
  __u8 byte = 0;
  bpf_probe_read_kernel(&byte, sizeof(byte), address);
  return byte;
}

enum { TLV_HEADER_SIZE = 16 };

ENTER(bnxt_command) {
  // An older driver passes the two buffers themselves.
  __u8 *request = ARG(2, __u8*), *response = ARG(3, __u8*);
  if (bpf_core_type_exists(struct bnxt_qplib_cmdqmsg)) {
    request = READ(ARG(2, struct bnxt_qplib_cmdqmsg*), req);
    response = READ(ARG(2, struct bnxt_qplib_cmdqmsg*), resp);
  }
  // No command has the opcode 0; that is the start of a header before it.
  __u8 opcode = read_byte(request) ?: read_byte(request + TLV_HEADER_SIZE);
  send_command(p, RDMA_DRIVER_BNXT_RE, READ(ARG(1, struct bnxt_qplib_rcfw*), pdev), opcode, false);
  remember(p, (struct rt_pending){{(__u64)response}});
}

LEAVE(bnxt_command) {
  struct rt_pending call;
  bool answered = recall(p, &call) && RETURNED(int) && RETURNED(int) != -ETIMEDOUT;
  send_answer(p, RETURNED(int), answered ? read_byte((__u8*)call.args[0] + 1) : 0, 0, 0);
}
