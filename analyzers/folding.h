// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <span>
#include <vector>

#include "analyzers/alignment.h"
#include "analyzers/finding.h"

namespace rdmatrace {

// One finding per cause: puts each effect under its cause, then folds repeats into a count.
// The result is in the order of first occurrence.
std::vector<Finding> fold_findings(std::vector<Finding> findings, std::span<const Clock> clocks);

}  // namespace rdmatrace
