// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The iSER target.
#include "bpf/async_events.h"

TIMED_CALL(isert_release, RETURNS_VOID)

EVENT_HANDLER(isert_qp_event)
