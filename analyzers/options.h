// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

class Baseline;

struct CheckOptions {
  // One teardown call that takes this long is slow. docs/reference/findings.md derives the other
  // limits.
  Duration slow = std::chrono::milliseconds(800);
  std::set<std::string> only;
  std::set<std::string> skip;
  std::set<std::string> require;
  std::string test;  // empty for all
  std::shared_ptr<const Baseline> baseline;

  bool selects(const std::string& kind) const {
    return (only.empty() || only.contains(kind)) && !skip.contains(kind);
  }
};

std::vector<std::string> all_kinds();

}  // namespace rdmatrace
