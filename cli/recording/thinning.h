// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "analyzers/options.h"
#include "traces/events/subset.h"

namespace rdmatrace {

// The chunks that stand for the old part of a trace under --max-size: its live objects, the
// evidence of its findings, and a cut event. Throws if not even the live objects fit.
std::string thin(const OldPart& part, const CheckOptions& options);

}  // namespace rdmatrace
