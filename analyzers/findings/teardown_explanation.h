// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/backing_devices.h"
#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// The median, so that one hiccup of a busy machine does not make every queue slow.
Duration median_per_queue(const Operation& operation);

// Adds the finding for one slow operation. `culprit` is null if only its reconnect was slow.
Finding& explain_teardown(Conclusion& conclusion, const Operation& operation, const Cost* culprit,
                          const BackingDevices& backing);

}  // namespace rdmatrace
