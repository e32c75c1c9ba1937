// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a sleeping task waits for, and what it keeps others waiting for.
#pragma once

#include "analyzers/findings/splats/story.h"

namespace rdmatrace {

struct Waiting {
  enum class For { unknown, lock, rtnl, work, other };

  For sort = For::unknown;
  std::string text = {};     // "the rtnl lock"; empty if the stack does not tell
  bool is_specific = false;  // more than the sort of wait that the stack shows anyway
  std::string lock = {};     // by lockdep's name
  std::string workqueue = {};
  uint32_t lock_owner = 0;
  std::set<std::string> held_locks = {};
  bool holds_rtnl = false;
};

Waiting waiting_of(const SplatStory& story);

}  // namespace rdmatrace
