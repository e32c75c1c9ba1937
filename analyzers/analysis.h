// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <list>
#include <memory>

#include "analyzers/findings/conclusion.h"
#include "analyzers/relating/alignment.h"
#include "analyzers/report.h"

namespace rdmatrace {

// The model of one trace, with every check listening.
class TraceAnalysis {
 public:
  TraceAnalysis(std::string name, const CheckOptions& options);

  Model& model() { return model_; }
  const Model& model() const { return model_; }
  const std::deque<Timing>& timings() const { return timings_; }
  void forget_timings() { timings_.clear(); }

 private:
  friend class Analysis;

  std::string name_;
  Model model_;
  std::vector<std::unique_ptr<Check>> checks_;
  std::deque<Timing> timings_;
  NewQps new_qps_;
  uint64_t unlisted_ = 0;
};

class Analysis {
 public:
  explicit Analysis(CheckOptions options) : options_(std::move(options)) {}

  TraceAnalysis& add_trace(std::string name) {
    return traces_.emplace_back(std::move(name), options_);
  }
  std::vector<Clock> clocks() const;
  // Without the timings, which a live view does not need.
  Report verdicts() const;
  Report report() const;

 private:
  std::vector<const Model*> models() const;
  std::vector<Side> sides_of(size_t trace, const std::vector<Clock>& clocks) const;

  CheckOptions options_;
  std::deque<TraceAnalysis> traces_;
};

}  // namespace rdmatrace
