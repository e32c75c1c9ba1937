// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <span>
#include <vector>

#include "analyzers/findings/finding.h"
#include "analyzers/relating/alignment.h"

namespace rdmatrace {

// One finding per cause: what followed from it goes under it. The result is in time order.
std::vector<Finding> fold_effects(std::vector<Finding> findings, std::span<const Clock> clocks);
// Repeats become a count.
std::vector<Finding> fold_repeats(std::vector<Finding> findings);

}  // namespace rdmatrace
