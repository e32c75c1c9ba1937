// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only the software driver can show.
#include "bpf/rxe/errors.h"
#include "bpf/rxe/io_path.h"
#include "bpf/rxe/pages.h"
#include "bpf/rxe/resends.h"

// The target of finish_with_queues().
SEC("kprobe") int continue_with_queues(struct pt_regs* regs) {
  struct probe p;
  struct inspection* request = inspection();
  if (request && open_probe(&p, request->hook, PT_REGS_SP(regs)))
    send_queues(&p, request->qp, request->detail);
  return 0;
}

// Arguments: QP, occasion.
ON_REQUEST(inspect_qp) {
  if (!on_rxe((struct ib_qp*)args[0])) return 0;
  struct rxe_qp* qp = CONTAINER(args[0], struct rxe_qp, ibqp);
  struct ib_qp_attr* attr = FIELD(qp, attr);
  // First, since the path tells which QP of that number is the peer.
  if (args[1] == RT_AT_START && READ(attr, dest_qp_num)) {
    SEND(qp_path) {
      e->qp = args[0];
      describe_path(e, attr);
      e->timeout = READ(attr, timeout);
      e->retry_cnt = READ(attr, retry_cnt);
    }
  }
  send_queues(p, (struct ib_qp*)args[0], args[1]);
  return 0;
}
