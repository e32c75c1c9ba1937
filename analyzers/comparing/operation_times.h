// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How long the connects, resets and teardowns of two runs took, phase by phase.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzers/model/model.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {

struct TimeComparison {
  struct Sample {
    size_t count;
    uint32_t queues;
  };
  struct Phase {
    enum class Change { same, slower, faster, not_comparable };
    std::string_view name;
    // Medians.
    Duration good;
    Duration bad;
    Change change;
  };

  std::string_view operation;
  Sample good;
  Sample bad;
  std::vector<Phase> phases;  // "total" first
};

class OperationTimes {
 public:
  explicit OperationTimes(Model& model);
  OperationTimes(const OperationTimes&) = delete;
  OperationTimes& operator=(const OperationTimes&) = delete;

  // This one is the good one. Unless `tests` is empty, only their operations count.
  std::vector<TimeComparison> against(const OperationTimes& bad,
                                      const std::set<std::string>& tests) const;

 private:
  using Sort = std::pair<Operation::Kind, std::string_view>;
  using ByQueues = std::map<uint32_t, std::vector<const Timing*>>;

  ByQueues select(const Sort& kind, const std::set<std::string>& tests) const;

  std::map<Sort, std::map<std::string, std::vector<Timing>>> by_kind_and_test_;
};

}  // namespace rdmatrace
