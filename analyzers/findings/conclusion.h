// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <fmt/format.h>

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"
#include "analyzers/options.h"
#include "analyzers/relating/alignment.h"

namespace rdmatrace {

// Another trace that shares connections with ours, or ours itself.
struct Side {
  const Model& model;
  std::string label;  // "FILE: " if there are several traces
  Duration shift;     // add it to our times to get theirs
  Duration uncertainty;
};

// What a check holds on to until the report is due. Past the limit it only counts.
template <typename T>
class Incidents {
 public:
  static constexpr size_t kLimit = 2000;

  void add(T incident) {
    if (kept_.size() < kLimit) {
      kept_.push_back(std::move(incident));
    } else {
      ++dropped_;
    }
  }
  const std::deque<T>& kept() const { return kept_; }
  std::deque<T>& kept() { return kept_; }
  uint64_t dropped() const { return dropped_; }

 private:
  std::deque<T> kept_;
  uint64_t dropped_ = 0;
};

// Where one check states its findings on one trace, and what it could not see.
class Conclusion {
 public:
  Conclusion(std::string kind, const CheckOptions& options, std::vector<Side> sides)
      : kind_(std::move(kind)), options_(options), sides_(std::move(sides)) {
    if (model().recording.unkept().contains(kind_))
      cannot_tell("--max-size left no room for a finding");
  }

  const CheckOptions& options() const { return options_; }
  const Model& model() const { return sides_.front().model; }
  // Our own trace is the first.
  const std::vector<Side>& sides() const { return sides_; }

  // Each of these makes the check "not checked" unless the condition holds.
  void needs(std::initializer_list<Hook> hooks);
  void needs_log();
  void needs_rxe();            // the fault is rxe's alone
  void needs_only_rxe_used();  // any device can have the fault, but only rxe shows it
  void cannot_tell(std::string reason);
  template <typename T>
  const std::deque<T>& all_of(const Incidents<T>& incidents) {
    if (incidents.dropped() != 0) {
      cannot_tell(fmt::format("{} incidents past the first {} were only counted",
                              incidents.dropped(), Incidents<T>::kLimit));
    }
    return incidents.kept();
  }

  // `born`: when the objects were made, which decides the test. The result lasts until the next.
  Finding& add(std::string title, Time begin, Time end, std::optional<Time> born = {});
  // Adds the repeats that were only counted, by the probe or by the check, to the last finding.
  void count_unseen(Hook hook, uint64_t dropped);
  // Quotes the kernel's complaints from around the finding's time.
  void quote_log(Finding& finding, Duration after = std::chrono::milliseconds(500)) const;

  std::vector<Finding>& findings() { return findings_; }
  const std::string& doubt() const { return doubt_; }

 private:
  // With --test, only the losses during that test do.
  bool matters(const std::pair<Hook, uint32_t>& loss) const;
  void needs_probe(Hook hook);
  void needs_driver_op(Hook hook);

  std::string kind_;
  const CheckOptions& options_;
  std::vector<Side> sides_;
  std::vector<Finding> findings_;
  std::string doubt_;
};

// Subscribes to the model in its constructor.
class Check {
 public:
  virtual ~Check() = default;
  // May be called at any time, and again.
  virtual void conclude(Conclusion& conclusion) const = 0;
};

void link_to(Finding& finding, const Connection& connection);
void link_to(Finding& finding, const Controller& controller);
void link_to(Finding& finding, const Qp& qp, const QpLife& life);
Link consumer_link(const Owner& owner);
Link subsystem_link(std::string_view nqn);

// Somebody had asked for the QP, its connection or its device to go before that time.
bool was_taken_down(const Qp& qp, const QpLife& life, Time time);

}  // namespace rdmatrace
