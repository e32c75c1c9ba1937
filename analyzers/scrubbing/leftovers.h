// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>
#include <string>

#include "traces/events/event.h"

namespace rdmatrace {

// What scrubbed events still hold that somebody may have named.
class Leftovers {
 public:
  void look_at(Event scrubbed);
  // A line for each sort. `spared` are names that were too common to replace.
  std::vector<std::string> lines(const std::set<std::string>& spared) const;

 private:
  void note(const char* sort, std::string_view name);

  std::map<std::string, std::set<std::string>> names_;
  std::set<std::string> other_lines_;  // the first few
  uint64_t other_line_count_ = 0;
};

}  // namespace rdmatrace
