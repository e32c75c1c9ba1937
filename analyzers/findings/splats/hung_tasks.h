// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// The tasks that the log shows asleep in RDMA: what each waits for, and which wait for each other.
// `told`: the threads whose calls the probes have found stuck already.
void explain_blocked_tasks(Conclusion& conclusion, const std::set<int64_t>& told);

// Names the hung tasks that are none of RDMA's; empty if there are none.
std::string other_hung_tasks(const Model& model);

}  // namespace rdmatrace
