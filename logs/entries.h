// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Finds the kernel's lines among prose, and mends those that were wrapped.
#pragma once

#include <string>
#include <vector>

#include "logs/prefix.h"

namespace rdmatrace {

struct Entry {
  Prefix prefix;  // it points into the text that was given
  std::string text;
  Message::Kind kind = Message::Kind::other;
  size_t depth = 0;
  bool after_heading = false;                             // such as "target:"
  enum class Gap { none, blank, prose } gap = Gap::none;  // what stood before it
};

// Every line with a prefix, and of the others those that we know.
std::vector<Entry> find_entries(std::string_view text, const Wordings& wordings);

}  // namespace rdmatrace
