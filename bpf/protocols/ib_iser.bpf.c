// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The iSER initiator.
#include "bpf/async_events.h"

EVENT_HANDLER(iser_qp_event)
