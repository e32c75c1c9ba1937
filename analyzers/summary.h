// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/model.h"
#include "analyzers/report.h"

namespace rdmatrace {

// What a report says of a trace besides its findings.
TraceSummary summarize(const std::string& name, const Model& model);

}  // namespace rdmatrace
