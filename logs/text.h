// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// From a file's bytes to plain lines, with what mailers and terminals added taken off.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rdmatrace {

constexpr size_t kMaxLogLines = 2'000'000;
// The kernel's own limit is 1 KiB, and escapes can make each byte four.
constexpr size_t kMaxLogLine = 8192;

// `name` is for the errors.
void insist_on_lines(std::string_view text, const std::string& name);

bool is_utf16(std::string_view bytes);  // by its byte order mark
// Other bytes stay as they are.
std::string from_utf16(std::string bytes, const std::string& name);

// Undoes line ends, HTML, colours, quoted-printable that was pasted, and the journal's records.
std::string plain_text(std::string text, const std::string& name);

struct TextLine {
  std::string_view text;  // without its quote marks
  size_t depth = 0;       // their number
};

TextLine unquote(std::string_view line);
// Takes the first line off the text.
std::string_view take_line(std::string_view& text);
// With the empty ones.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace rdmatrace
