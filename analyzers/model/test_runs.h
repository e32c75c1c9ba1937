// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <set>
#include <string>

#include "analyzers/model/feed.h"

namespace rdmatrace {

struct TestRun {
  std::string test;
  std::string variant;  // the folder of its results
  std::string status;   // "pass", "fail", "not run", or empty if unknown
  std::string reason;
  uint64_t sequence = 0;  // of its marker in the log
  unsigned number = 1;    // among the runs of this test
  Time begin{};
  std::optional<Time> end;
  std::set<std::pair<Hook, uint32_t>> losses;  // by hook and cause

  // "GROUP/008" is every run of it, "GROUP/008:2" the second, "GROUP/008:file" those of such a
  // variant.
  bool matches(std::string_view selector) const;
};

// The runs of blktests' tests.
class TestRuns {
 public:
  explicit TestRuns(Feed& feed);

  const std::vector<TestRun>& all() const { return runs_; }
  // An index into all(); nothing between two runs.
  std::optional<size_t> at(Time time) const;
  // A late teardown belongs to the run that made the objects.
  std::optional<size_t> owner(Time born, Time time) const;

 private:
  void start(Event marker);
  void add_result(const event::TestResult& result);

  std::vector<TestRun> runs_;
  std::map<std::string, unsigned, std::less<>> numbers_;
};

// Throws unless some run matches the selector.
void insist_on_test(const std::vector<const TestRuns*>& traces, const std::string& selector);

// When the session that a QP serves was made, or else the QP: a reset does not change whose it
// is.
Time origin_of(const Qp& qp);

}  // namespace rdmatrace
