// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The events of processes' objects.
#include "bpf/async_events.h"

EVENT_HANDLER(uverbs_qp_event)
EVENT_HANDLER(uverbs_cq_event)
EVENT_HANDLER(uverbs_srq_event)
