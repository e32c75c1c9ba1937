// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Finds the kernel's lines among prose, and mends those that were wrapped.
#pragma once

#include <deque>
#include <string>

#include "logs/prefix.h"

namespace rdmatrace {

struct Entry {
  Prefix prefix;  // its text is the whole line's
  Message::Kind kind = Message::Kind::other;
  bool after_heading = false;                                       // such as "target:"
  enum class Gap : uint8_t { none, blank, prose } gap = Gap::none;  // what stood before it
  uint32_t depth = 0;
};

// What the lines of a log point into.
struct LogText {
  std::string plain;
  std::deque<std::string> mended = {};
};

// Every line with a prefix, and of the others those that we know.
std::deque<Entry> find_entries(LogText& text, const Wordings& wordings);

}  // namespace rdmatrace
