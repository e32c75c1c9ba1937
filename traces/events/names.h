// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Names for the kernel's numbers and for ours. They never come from the analyzing machine.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/events/schema.h"

namespace rdmatrace {

// The number itself where it has no name. The bits of a mask are joined by '|'.
std::string name_of(Meaning meaning, uint64_t value);
std::vector<std::string> bit_names(Meaning meaning, uint64_t mask);
// "ENOMEM" for -12; the number for anything that is no errno.
std::string errno_name(int64_t result);
std::string hex(uint64_t value);
std::string ip_text(std::span<const uint8_t, 16> address);
// Plain ASCII: every other byte as \xNN, so that a trace cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace rdmatrace
