// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/text.h"

#include <algorithm>
#include <random>

#include "base/strings.h"

namespace rdmatrace::test {

std::string first_wide_line(std::string_view report) {
  bool quoting = false;
  for (const std::string_view line : split(report, "\n")) {
    quoting = line == "  Kernel log:" || (quoting && line.starts_with("    "));
    if (!quoting && line.size() > 72) return std::string(line);
  }
  return "";
}

std::string first_unprintable_line(std::string_view text) {
  for (const std::string_view line : split(text, "\n")) {
    for (const char c : line) {
      if (c < ' ' || c > '~') return std::string(line);
    }
  }
  return "";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

bool any_has(const Strings& texts, std::string_view part) {
  return std::any_of(texts.begin(), texts.end(),
                     [&](const std::string& text) { return contains(text, part); });
}

std::string noise(uint32_t seed, size_t size) {
  std::minstd_rand random(seed + 1);
  std::string text;
  while (text.size() < size) text += static_cast<char>('0' + random() % 75);
  return text;
}

}  // namespace rdmatrace::test
