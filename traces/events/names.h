// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Names for the kernel's numbers and for ours. They never come from the analyzing machine.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "traces/events/schema.h"

namespace rdmatrace {

// The number itself where it has no name. The bits of a mask are joined by '|'.
std::string name_of(Meaning meaning, uint64_t value);
std::vector<std::string> bit_names(Meaning meaning, uint64_t mask);
}  // namespace rdmatrace
