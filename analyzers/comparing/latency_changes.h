// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How the latencies of two runs differ. Their queues need not match, so each run's are summed up.
#pragma once

#include "analyzers/model/model.h"

namespace rdmatrace {

struct LatencyChange {
  enum class Change { same, slower, faster, not_comparable };

  rt_stage stage;
  LatencyFigures good;
  LatencyFigures bad;
  Change change;
};

// For each stage that was timed in both.
std::vector<LatencyChange> latency_changes(const Model& good, const Model& bad);

}  // namespace rdmatrace
