// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How the resets of a loop compare with each other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzers/model/operations.h"

namespace rdmatrace {

// What the report keeps of an operation.
struct Timing {
  std::string_view kind;
  std::string subject;
  size_t trace = 0;
  Duration start{};  // since the recording began
  Duration total{};
  uint32_t queues = 0;
  bool failed = false;
  Phases phases;  // ends with "unassigned", so that they add up to the total
  LiveCounts live_after;
  Time born{};  // of its objects
};

Timing timing_of(const Operation& operation, Time recording_start);

struct Spread {
  std::string_view name;
  Duration min;
  Duration median;
  Duration max;
};

struct ResetLoop {
  struct Bucket {
    Duration from;
    Duration to;
    size_t resets;
  };
  struct Outlier {
    size_t number;  // counted from 1
    Duration total;
    std::string_view phase;  // that differs most from its median
    Duration excess;
  };
  struct Growth {
    std::string_view what;  // "seconds", "qps", "cqs" or "mrs"
    double first;
    double last;
    std::string newcomers = {};  // of QPs, those that have come since the first reset
  };

  std::string controller;
  size_t trace = 0;
  size_t resets = 0;
  std::vector<Spread> spreads;  // "total" first
  std::vector<Bucket> histogram;
  std::vector<Outlier> outliers;
  std::vector<Growth> growth;
};

std::string growth_text(const ResetLoop::Growth& growth);

// Notes which QPs each session's resets have left behind.
class NewQps {
 public:
  void note_reset(const Operation& reset, const Objects& objects);
  // Empty if there are none.
  std::string text(const std::string& session) const;

 private:
  struct Loop {
    Time first_end;
    std::vector<QpPtr> qps = {};
  };
  std::map<std::string, Loop> loops_;
};

// One for each controller that was reset at least twice.
std::vector<ResetLoop> find_reset_loops(const std::vector<Timing>& resets);

}  // namespace rdmatrace
