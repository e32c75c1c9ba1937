// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "base/files.h"
#include "traces/events/event.h"

namespace rdmatrace {

// Finds what blktests' marker lacks, the variant and the verdict, in its results folder. The folder
// is known by the test's stdout, which is a file in it; so any way to start `check` will do.
class TestResults {
 public:
  TestResults(Path proc, std::function<void(OwnedEvent)> post)
      : proc_(std::move(proc)), post_(std::move(post)) {}

  void expect(std::string test, std::string date, uint64_t sequence);
  void look();

 private:
  struct Run {
    std::string test;
    std::string date;
    uint64_t sequence;
    std::string variant = {};
    unsigned searches = 0;
  };

  void find_variant(Run& run);
  bool read_verdict(const Run& run);
  void tell(const Run& run, std::string_view variant, std::string_view status,
            std::string_view reason);

  Path proc_;
  std::function<void(OwnedEvent)> post_;
  Path results_;
  std::deque<Run> runs_;
  // Two variants of a short test can start within the same second.
  std::set<std::pair<Path, std::filesystem::file_time_type>> taken_;
};

}  // namespace rdmatrace
