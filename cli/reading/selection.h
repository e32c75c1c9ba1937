// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>

#include "cli/reading/input.h"

namespace rdmatrace {

// A part of a trace, as --test, --since and --until name it.
struct Selection {
  std::string test;
  std::optional<Time> since;
  std::optional<Time> until;

  bool is_whole() const { return test.empty() && !since && !until; }
};

// Gives the part as a trace of its own, which starts with the machine and its live objects. The
// input must be rereadable. Throws if the part is empty.
void read_selection(Input& input, const Selection& selection, const EventSink& sink);

}  // namespace rdmatrace
