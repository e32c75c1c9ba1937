// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which findings came, went or stayed between two runs.
#pragma once

#include <set>

#include "analyzers/report.h"

namespace rdmatrace {

struct FindingChange {
  // `only_bad` and `only_good`: the other run could not have shown it.
  enum class Change { came, only_bad, went, only_good, stayed };

  Change change;
  Finding finding;  // the bad run's, if that has it
  std::vector<std::string> tests;
  std::string doubt;  // why the other run could not
};

// Each report is of one trace. With `shared_tests`, a finding is new if it is new to its test.
std::vector<FindingChange> finding_changes(const Report& good, const Report& bad,
                                           const std::set<std::string>& shared_tests);

}  // namespace rdmatrace
