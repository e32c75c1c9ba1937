// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What differs between a run that worked and one that did not.
#pragma once

#include "analyzers/comparing/call_results.h"
#include "analyzers/comparing/command_changes.h"
#include "analyzers/comparing/finding_changes.h"
#include "analyzers/comparing/latency_changes.h"
#include "analyzers/comparing/machine_traits.h"
#include "analyzers/comparing/operation_times.h"

namespace rdmatrace {

// What is gathered of a run besides its report. It must not outlive the model.
struct RunProfile {
  // `good` is null for the good run itself, which is read first.
  RunProfile(Model& run_model, const RunProfile* good);

  const Model& model;
  MachineTraits traits;
  CallResults calls;
  OperationTimes times;
  CommandTimes commands;
};

struct Comparison {
  struct Run {
    TraceSummary trace;
    std::optional<int> status;       // of its command
    std::vector<std::string> tests;  // that the other did not run
    std::string call_doubt;          // why some of its calls may be missing
  };
  struct Verdicts {
    std::string test;
    std::string variant;
    std::string good;
    std::string bad;
    bool broke() const { return good == "pass" && bad == "fail"; }
  };

  Run good;
  Run bad;
  size_t shared_tests = 0;
  std::vector<Verdicts> verdicts;  // those that changed
  std::vector<FindingChange> findings;
  std::vector<CheckResult> unchecked;  // in either run
  size_t checked = 0;                  // in both
  std::vector<CallDifference> calls;   // the first of each test
  std::vector<TimeComparison> times;
  std::vector<CommandChange> commands;
  std::vector<TraitDifference> traits;
  std::vector<LatencyChange> latencies;

  size_t count(FindingChange::Change change) const;
  bool command_broke() const { return good.status == 0 && bad.status.value_or(0) != 0; }
  // Calls and times only explain: they also differ between two runs that are both fine.
  bool worse() const;
};

// Each report is of its run's trace alone.
Comparison compare_runs(const RunProfile& good, const Report& good_report, const RunProfile& bad,
                        const Report& bad_report);

}  // namespace rdmatrace
