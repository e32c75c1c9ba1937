// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/latency_changes.h"

#include "analyzers/runs/latency_report.h"

namespace rdmatrace {
namespace {

StageFigures over_all_queues(const Model& model) {
  Flows sum;
  for (const Traffic::Queue& queue : model.traffic.queues()) {
    for (size_t stage = 0; stage < RT_STAGES; ++stage) sum[stage].add(queue.total[stage]);
  }
  return figures_of(sum);
}

// A percentile of a few requests is just their slowest.
LatencyChange::Change change_between(const LatencyFigures& good, const LatencyFigures& bad) {
  using Change = LatencyChange::Change;
  const uint64_t fewer = std::min(good.requests, bad.requests);
  const auto exceeds = [&](const LatencyFigures& one, const LatencyFigures& other) {
    return one.median / 2 >= other.median || (fewer >= 1000 && one.p99 / 4 >= other.p99);
  };
  if (fewer < 10) return Change::not_comparable;
  return exceeds(bad, good) ? Change::slower : exceeds(good, bad) ? Change::faster : Change::same;
}

}  // namespace

std::vector<LatencyChange> latency_changes(const Model& good, const Model& bad) {
  const StageFigures before = over_all_queues(good);
  const StageFigures after = over_all_queues(bad);
  std::vector<LatencyChange> changes;
  for (const rt_stage stage : kStagesInOrder) {
    if (before[stage] && after[stage])
      changes.push_back(
          {stage, *before[stage], *after[stage], change_between(*before[stage], *after[stage])});
  }
  return changes;
}

}  // namespace rdmatrace
