// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What only the software iWARP driver can show.
#include "bpf/probe.h"

// Every error ends here, and healthy I/O never does. A siw_qp starts with its ib_qp.
ENTER(siw_drop) {
  SEND(qp_dropped) { e->qp = ARG(1, __u64); }
}
