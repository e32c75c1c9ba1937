// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Texts to feed in, and questions about those that come out.
#pragma once

#include "tests/unit/support/expect.h"

namespace rdmatrace::test {

// Escape codes, invalid UTF-8, quotes, line ends, and a word too long for a line.
inline const std::string kHostile =
    "\033]0;title\a\033[2J\xff\xc3(\xc2\x9b\x7f\"\\\r\n\t{} " + std::string(100, 'x');

// Each is empty if all is well, and else the first line that is not. Quoted log lines may be wide.
std::string first_wide_line(std::string_view report);
std::string first_unprintable_line(std::string_view text);
std::string replaced(std::string text, const std::string& from, const std::string& to);
bool any_has(const Strings& texts, std::string_view part);

// Text that does not compress.
std::string noise(uint32_t seed, size_t size);

}  // namespace rdmatrace::test
