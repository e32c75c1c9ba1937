// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>

#include "analyzers/model/evidence.h"
#include "analyzers/model/model.h"
#include "analyzers/options.h"

namespace rdmatrace {

// Whether a check could have seen its fault, for everything that was active. Each call makes it
// "not checked" unless the condition holds, and the first reason counts.
class Coverage {
 public:
  // Says of a probe that the kernel has skipped, or that --light has left out, whether something
  // else proves that it hid nothing.
  using Cleared = std::function<bool(Hook)>;

  Coverage(const Model& model, const CheckOptions& options) : model_(model), options_(options) {}

  void needs(std::initializer_list<Hook> hooks, const Cleared& cleared = {});
  void needs_log();
  // The fault is this driver's alone.
  void needs_driver(const Driver& driver);
  // Of every device that was used.
  void needs_of_drivers(Evidence what, const Cleared& cleared = {});
  // The same for a check that has nothing to miss on an idle machine. `things` are "the ... of".
  void needs_of_used_devices(Evidence what, std::string_view things);
  // The error events of every QP that can get one.
  void needs_qp_events(const Cleared& cleared = {});
  // Of every device that a process used. `things` are "a process's ...".
  void needs_for_processes(Evidence what, std::string_view things, const Cleared& cleared = {});
  // Of every module that had a QP. `things` are "the ... of a module".
  void needs_of_consumers(Evidence what, std::string_view things);
  // Of those drivers and protocols that have it; the others do without.
  void uses(Evidence what, const Cleared& cleared = {});
  void cannot_tell(std::string reason);

  bool is_log_complete() const { return log_doubt().empty(); }
  const std::string& doubt() const { return doubt_; }

 private:
  // With --test, only the losses during that test do.
  bool matters(const std::pair<Hook, uint32_t>& loss) const;
  std::string log_doubt() const;
  void needs_supply(const Supply& supply, const Cleared& cleared);
  void needs_probe(Hook hook);
  void needs_driver_op(Hook hook, const Cleared& cleared);
  void needs_no_loss(Hook hook, const Cleared& cleared);

  const Model& model_;
  const CheckOptions& options_;
  std::string doubt_;
};

// For `Cleared`: the QPs were seen to be free of errors afterwards.
Coverage::Cleared by_qp_health(const Model& model, QpHealth::Whose whose, QpHealth::Error error);

}  // namespace rdmatrace
