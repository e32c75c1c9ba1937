// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/log_forms.h"

#include <fmt/format.h>

#include "logs/text.h"
#include "tests/unit/support/archives.h"

namespace rdmatrace::test {

std::string each_line(std::string_view text,
                      const std::function<std::string(std::string)>& change) {
  std::string changed;
  for (const std::string_view line : lines_of(text)) changed += change(std::string(line)) + "\n";
  return changed;
}

std::string in_form(std::string_view dmesg, std::string_view form) {
  return each_line(dmesg, [&](const std::string& line) {
    // Only the first of a message's lines has a stamp.
    if (!line.starts_with('[')) return line;
    const int s = std::stoi(line.substr(1));
    return fmt::format(fmt::runtime(form), fmt::arg("s", s),
                       fmt::arg("us", line.substr(line.find('.') + 1, 6)),
                       fmt::arg("clock", fmt::format("16:{:02}:{:02}", s / 60, s % 60)),
                       fmt::arg("text", line.substr(std::min(line.size(), line.find(']') + 2))));
  });
}

std::string wrapped(std::string_view text, size_t width, const std::string& line_end) {
  return each_line(text, [&](std::string line) {
    std::string done;
    while (line.size() > width) {
      size_t cut = line.rfind(' ', width);
      if (cut == std::string::npos || cut == 0) cut = line.find(' ', width);
      if (cut == std::string::npos) break;
      done += line.substr(0, cut) + line_end;
      line.erase(0, cut + 1);
    }
    return done + line;
  });
}

std::string gzipped(const std::string& text) { return compressed(text, "gzip"); }

std::string only_lines(std::string_view text, const std::function<bool(std::string_view)>& keeps) {
  std::string kept;
  for (const std::string_view line : lines_of(text)) {
    if (keeps(line)) kept.append(line).push_back('\n');
  }
  return kept;
}

}  // namespace rdmatrace::test
