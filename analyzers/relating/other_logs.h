// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A log beside a trace, or beside the log of the other machine.
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"

namespace rdmatrace {

// Two logs share no clock and no connection. But where a target's has the cause that a host's
// lacks, they were hardly sent together by chance: the effect goes under it, as probable. So does
// a console's line under the trace's finding that was still going on.
void fold_across_logs(std::vector<Finding>& findings);

// Says what the log is, or what a console has added to the trace.
std::vector<std::string> log_notes(const Model& model);

}  // namespace rdmatrace
