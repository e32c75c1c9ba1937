// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands of Intel's adapters.
#include "bpf/adapters/firmware.h"

// clang-format off
struct irdma_pci_f { struct pci_dev* pcidev; } KERNEL_TYPE;
struct cqp_cmds_info { __u8 cqp_cmd; } KERNEL_TYPE;
struct irdma_cqp_compl_info { __u16 maj_err_code, min_err_code; } KERNEL_TYPE;
struct irdma_cqp_request {
  struct cqp_cmds_info info;
  struct irdma_cqp_compl_info compl_info;
  bool waiting : 1;
} KERNEL_TYPE;
// clang-format on

ENTER(irdma_command) {
  struct irdma_cqp_request* request = ARG(2, struct irdma_cqp_request*);
  send_command(p, RDMA_DRIVER_IRDMA, READ(ARG(1, struct irdma_pci_f*), pcidev),
               READ(request, info.cqp_cmd), false);
  // A request that nobody waits for has no answer by the return.
  bool waits = BPF_CORE_READ_BITFIELD_PROBED(request, waiting);
  remember(p, (struct rt_pending){{waits ? (__u64)request : 0}});
}

LEAVE(irdma_command) {
  struct rt_pending call;
  struct irdma_cqp_request* request =
      recall(p, &call) && RETURNED(int) ? (void*)call.args[0] : NULL;
  send_answer(p, RETURNED(int), request ? READ(request, compl_info.maj_err_code) : 0,
              request ? READ(request, compl_info.min_err_code) : 0, 0);
}
