// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// "Why is my I/O slow?"
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/traffic/traffic.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {

struct QueueLatency {
  size_t trace = 0;
  std::string queue;
  std::string device;
  uint64_t requests = 0;
  uint64_t bytes = 0;
  // A host's has the backing device's from its target's end.
  StageFigures stages;
  Delay delay = Delay::unknown;
  bool told_by_host = false;
  std::vector<Traffic::Point> points;  // since the recording began
};

struct SlowRequest {
  size_t trace = 0;
  std::string queue;
  TimedRequest request;  // since the recording began
  rt_stage stage = RT_STAGE_COMMAND;
  Delay delay = Delay::unknown;
  std::vector<std::string> meanwhile;
};

struct LatencyReport {
  std::vector<QueueLatency> queues;  // those that were waited for longest come first
  std::vector<SlowRequest> slowest;
  bool has_unlisted_queues = false;
};

struct Model;
struct Report;

// `report` has the findings and timings of these traces.
LatencyReport report_latencies(const std::vector<const Model*>& models, const Report& report);

// "command to reply"
std::string_view stage_text(rt_stage stage);
// Outermost first.
inline constexpr std::array<rt_stage, RT_STAGES> kStagesInOrder{RT_STAGE_COMMAND, RT_STAGE_WIRE,
                                                                RT_STAGE_BACKING};

}  // namespace rdmatrace
