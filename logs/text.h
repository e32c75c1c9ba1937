// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// From a file's bytes to plain lines, with what mailers and terminals added taken off.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rdmatrace {

constexpr size_t kMaxLogBytes = size_t{256} << 20;
constexpr size_t kMaxLogLines = 2'000'000;
// The kernel's own limit is 1 KiB, and escapes can make each byte four.
constexpr size_t kMaxLogLine = 8192;

// `name` is for the errors, which come past these limits.
void insist_on_size(size_t bytes, const std::string& name);
bool is_gzip(std::string_view bytes);
std::string gunzip(std::string_view bytes, const std::string& name);

// Undoes UTF-16, a BOM, line ends, a mail's transfer encoding and colours.
std::string plain_text(std::string_view bytes, const std::string& name);

struct TextLine {
  std::string_view text;  // without its quote marks
  size_t depth = 0;       // their number
};

TextLine unquote(std::string_view line);
// With the empty ones.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace rdmatrace
