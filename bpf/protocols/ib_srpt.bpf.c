// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The SRP target.
#include "bpf/async_events.h"

EVENT_HANDLER(srpt_qp_event)
