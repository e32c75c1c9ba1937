// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "traces/events/event.h"

namespace rdmatrace::test {

// A run of blktests.
class Night : public Story {
 public:
  void start(const std::string& test) {
    Builder<event::Log> marker;
    marker->sequence = ++sequence_;
    marker->facility = 1;
    test_ = test;
    wait(5s);
    add(marker.set(&event::Log::text, "run blktests " + test + " at noon"));
  }
  void finish(std::string_view variant, std::string_view status) {
    Builder<event::TestResult> result;
    result->sequence = sequence_;
    add(result.set(&event::TestResult::test, test_)
            .set(&event::TestResult::variant, variant)
            .set(&event::TestResult::status, status));
  }
  void run(const std::string& test, std::string_view variant, std::string_view complaint) {
    start(test);
    if (!complaint.empty()) log(complaint);
    finish(variant, complaint.empty() ? "pass" : "fail");
  }

 private:
  uint64_t sequence_ = 0;
  std::string test_;
};

}  // namespace rdmatrace::test
