// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Derives other forms of a log from what dmesg prints.
#pragma once

#include <functional>

#include "tests/unit/support/expect.h"

namespace rdmatrace::test {

std::string each_line(std::string_view text, const std::function<std::string(std::string)>& change);

// The form may use {s} and {us}, the time since boot; {clock}, a time of day; and {text}.
std::string in_form(std::string_view dmesg, std::string_view form);

std::string wrapped(std::string_view text, size_t width, const std::string& line_end = "\n");
std::string gzipped(const std::string& text);
std::string only_lines(std::string_view text, const std::function<bool(std::string_view)>& keeps);

}  // namespace rdmatrace::test
