// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// The median, so that one hiccup of a busy machine does not make every queue slow.
Duration median_per_queue(const Operation& operation);

// Adds the finding for one slow operation. `culprit` is null if only its reconnect was slow.
Finding& explain_teardown(Conclusion& conclusion, const Operation& operation, const Cost* culprit);

// The same where only the lines of a log tell of it.
Finding& explain_teardown(Conclusion& conclusion, const Scene& scene,
                          const LoggedTeardown& teardown, bool slow_down);

}  // namespace rdmatrace
