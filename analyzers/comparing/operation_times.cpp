// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/operation_times.h"

#include <algorithm>

#include "analyzers/comparing/call_results.h"

namespace rdmatrace {
namespace {

using TimingList = std::vector<const Timing*>;

Duration median_phase(const TimingList& timings, std::string_view phase) {
  std::vector<Duration> times;
  for (const Timing* timing : timings) {
    times.push_back(phase == "total" ? timing->total : Duration());
    for (const auto& [name, time] : timing->phases) {
      if (name == phase) times.back() = time;
    }
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

// The rule for the outliers of a reset loop.
bool is_much_longer(Duration time, Duration other) {
  return time / 2 >= other && time - other >= std::chrono::milliseconds(100);
}

TimeComparison compare_timings(const TimingList& good, const TimingList& bad) {
  TimeComparison both{good[0]->kind, {good.size(), good[0]->queues}, {bad.size(), bad[0]->queues}};
  std::vector<std::string_view> names{"total"};
  for (const TimingList* list : {&good, &bad}) {
    for (const Timing* timing : *list) {
      for (const auto& [name, time] : timing->phases) {
        if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
      }
    }
  }
  using Change = TimeComparison::Phase::Change;
  for (const std::string_view name : names) {
    const Duration before = median_phase(good, name);
    const Duration after = median_phase(bad, name);
    both.phases.push_back({name, before, after,
                           both.good.queues != both.bad.queues ? Change::not_comparable
                           : is_much_longer(after, before)     ? Change::slower
                           : is_much_longer(before, after)     ? Change::faster
                                                               : Change::same});
  }
  return both;
}

}  // namespace

OperationTimes::OperationTimes(Model& model) {
  model.operations.on_end([this, &model](const OperationPtr& operation) {
    constexpr size_t kMaxPerTest = 20000;
    if (operation->kind == Operation::Kind::qp_teardown) return;
    Timing timing = timing_of(*operation, model.start);
    // One that failed has not done the same work.
    if (timing.failed) return;
    // A new controller learns its number of queues on the way.
    if (operation->kind == Operation::Kind::connect && operation->session)
      timing.queues = operation->session->channels;
    auto& timings = by_kind_and_test_[{operation->kind, operation->name}]
                                     [test_name_at(model, operation->begin)];
    if (timings.size() < kMaxPerTest) timings.push_back(std::move(timing));
  });
}

OperationTimes::ByQueues OperationTimes::select(const Sort& kind,
                                                const std::set<std::string>& tests) const {
  ByQueues selected;
  if (!by_kind_and_test_.contains(kind)) return selected;
  for (const auto& [test, timings] : by_kind_and_test_.at(kind)) {
    if (!tests.empty() && !tests.contains(test)) continue;
    for (const Timing& timing : timings) selected[timing.queues].push_back(&timing);
  }
  return selected;
}

std::vector<TimeComparison> OperationTimes::against(const OperationTimes& bad,
                                                    const std::set<std::string>& tests) const {
  std::vector<TimeComparison> comparisons;
  for (const auto& [kind, unused] : by_kind_and_test_) {
    const ByQueues ours = select(kind, tests);
    const ByQueues theirs = bad.select(kind, tests);
    const size_t before = comparisons.size();
    for (const auto& [queues, timings] : ours) {
      if (theirs.contains(queues))
        comparisons.push_back(compare_timings(timings, theirs.at(queues)));
    }
    if (comparisons.size() == before && !ours.empty() && !theirs.empty())
      comparisons.push_back(compare_timings(ours.rbegin()->second, theirs.rbegin()->second));
  }
  return comparisons;
}

}  // namespace rdmatrace
