// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One boot's lines often come several times: from dmesg, the journal, a console and a test's
// results.
#pragma once

#include <span>

#include "logs/log.h"

namespace rdmatrace {

// Moves each log into another that has some of the same lines, and leaves it empty. Returns for
// each the index of the log that has its lines now.
std::vector<size_t> join_overlapping(std::span<TextLog* const> logs);

// Adds the lines that `log` lacks. Both have the kernel's own stamps, and are of one boot.
void join_by_stamps(TextLog& log, const TextLog& other);

}  // namespace rdmatrace
