// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only the software iWARP driver can show.
#include "bpf/async_events.h"

// Every error ends here, and healthy I/O never does. A siw_qp starts with its ib_qp.
ENTER(siw_drop) {
  SEND(qp_dropped) { e->qp = ARG(1, __u64); }
}

// The core gives its own CQs no handler, so their events end here. A siw_cq starts with its ib_cq.
ENTER(siw_cq_event) {
  send_async_event(p, (struct async_event){.element = ARG(1, __u64), .type = ARG(2, __u32)});
}
