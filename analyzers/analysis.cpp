// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"

#include <algorithm>

#include "analyzers/checks/registry.h"
#include "analyzers/from_log/log_checks.h"
#include "analyzers/relating/folding.h"
#include "analyzers/relating/other_logs.h"
#include "analyzers/runs/test_report.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

TraceSummary summarize(const std::string& name, const Model& model) {
  TraceSummary summary{name, model.recording.machine()};
  summary.log_only = model.recording.is_log();
  summary.notes = log_notes(model);
  summary.span = model.span();
  summary.events = model.events;
  summary.end = model.recording.end();
  summary.cuts = model.recording.cuts();
  summary.ended = model.recording.end().has_value();
  for (const auto& [what, loss] : model.recording.losses()) {
    summary.losses[name_of(Meaning::loss_cause, what.second)] += loss.count;
  }
  for (const DevicePtr& device : model.objects.all_devices()) {
    const std::string scope = "device/" + device->name;
    TraceSummary::DeviceLine line{device->name, "", model.recording.setting(scope, "fw_ver")};
    if (const auto op = device->ops.find(Hook::op_post_recv); op != device->ops.end()) {
      line.driver = model.recording.symbol(op->second.symbol).module;
    }
    if (line.driver.empty() || line.driver == "vmlinux")
      line.driver = model.recording.setting(scope, "driver");
    if (std::find(summary.devices.begin(), summary.devices.end(), line) == summary.devices.end()) {
      summary.devices.push_back(std::move(line));
    }
  }
  return summary;
}

std::optional<LogChecks> log_checks_of(const Model& model) {
  if (!model.recording.is_log() && !model.recording.trace_end()) return std::nullopt;
  return LogChecks(model);
}

}  // namespace

uint64_t TraceSummary::lost() const {
  uint64_t sum = 0;
  for (const auto& [cause, count] : losses) sum += count;
  return sum;
}

TraceAnalysis::TraceAnalysis(std::string name, const CheckOptions& options)
    : name_(std::move(name)) {
  for (const CheckEntry& entry : all_checks()) checks_.push_back(entry.make(model_, options));
  model_.operations.on_end([this](const OperationPtr& operation) {
    constexpr size_t kMaxTimings = 100000;
    if (operation->kind == Operation::Kind::connect ||
        operation->kind == Operation::Kind::qp_teardown)
      return;
    // Resets keep their room when each of them releases dozens of target queues.
    const size_t limit = operation->kind == Operation::Kind::reset ? 2 * kMaxTimings : kMaxTimings;
    if (timings_.size() < limit) {
      timings_.push_back(timing_of(*operation, model_.start));
      timings_.back().born = operation->objects_born;
    } else {
      ++unlisted_;
    }
  });
}

std::vector<const Model*> Analysis::models() const {
  std::vector<const Model*> all;
  all.reserve(traces_.size());
  for (const TraceAnalysis& trace : traces_) all.push_back(&trace.model_);
  return all;
}

std::vector<Clock> Analysis::clocks() const {
  std::vector<std::vector<Handshake>> handshakes(traces_.size());
  for (size_t i = 0; traces_.size() > 1 && i < traces_.size(); ++i) {
    handshakes[i] = traces_[i].model_.connections.handshakes();
  }
  return align_clocks(handshakes);
}

std::vector<Side> Analysis::sides_of(size_t trace, const std::vector<Clock>& clocks) const {
  const auto label = [&](size_t i) { return traces_.size() > 1 ? traces_[i].name_ + ": " : ""; };
  std::vector<Side> sides{{traces_[trace].model_, label(trace), {}, {}}};
  for (size_t other = 0; other < traces_.size(); ++other) {
    if (other == trace || clocks[other].base != clocks[trace].base) continue;
    sides.push_back({traces_[other].model_, label(other),
                     clocks[trace].offset - clocks[other].offset,
                     clocks[trace].uncertainty + clocks[other].uncertainty});
  }
  return sides;
}

// Every check runs, selected or not: an effect must not turn into a cause by hiding its own.
Report Analysis::verdicts() const {
  Report report;
  const std::vector<Clock> aligned = clocks();
  std::vector<Finding> findings;
  std::map<std::string, std::string> doubts;
  std::vector<std::optional<LogChecks>> logs;
  for (size_t trace = 0; trace < traces_.size(); ++trace) {
    const TraceAnalysis& analysis = traces_[trace];
    report.traces.push_back(summarize(analysis.name_, analysis.model_));
    report.traces.back().clock = aligned[trace];
    report.traces.back().unlisted_operations = analysis.unlisted_;
    const std::vector<Side> sides = sides_of(trace, aligned);
    const auto& log = logs.emplace_back(log_checks_of(analysis.model_));
    for (size_t i = 0; i < analysis.checks_.size(); ++i) {
      const std::string kind(all_checks()[i].kind);
      Conclusion conclusion(kind, options_, sides);
      if (log) log->conclude(kind, conclusion);
      // An oops is read alike in a log and in a trace.
      if (!analysis.model_.recording.is_log() || kind == "kernel-oops")
        analysis.checks_[i]->conclude(conclusion);
      if (!conclusion.doubt().empty())
        doubts.try_emplace(kind, sides.front().label + conclusion.doubt());
      for (Finding& finding : conclusion.findings()) {
        finding.trace = trace;
        if (!finding.as_consequence.empty() || traces_.size() > 1) {
          finding.as_consequence =
              sides.front().label +
              (finding.as_consequence.empty() ? finding.title : finding.as_consequence);
        }
        findings.push_back(std::move(finding));
      }
    }
  }

  const std::vector<const Model*> all = models();
  assign_runs(findings, all, aligned);
  findings = fold_effects(std::move(findings), aligned);
  fold_across_logs(findings);
  sort_by_test(findings, all, options_);
  std::set<std::string> found_kinds;
  for (Finding& finding : fold_repeats(std::move(findings))) {
    if (!options_.selects(finding.kind)) continue;
    if (logs[finding.trace]) logs[finding.trace]->complete(finding);
    if (!finding.recovered) found_kinds.insert(finding.kind);
    (finding.recovered ? report.recovered
     : finding.known   ? report.known
                       : report.findings)
        .push_back(std::move(finding));
  }
  list_tests(report, all, options_);
  for (const std::string& kind : all_kinds()) {
    using Status = CheckResult::Status;
    const bool found = found_kinds.contains(kind);
    const std::string doubt = options_.selects(kind) ? doubts[kind] : "not selected";
    report.checks.push_back({kind,
                             found           ? Status::found
                             : doubt.empty() ? Status::clean
                                             : Status::not_checked,
                             doubt});
  }
  return report;
}

Report Analysis::report() const {
  const std::vector<const Model*> all = models();
  if (!options_.test.empty()) {
    std::vector<const TestRuns*> runs;
    runs.reserve(all.size());
    for (const Model* model : all) runs.push_back(&model->tests);
    insist_on_test(runs, options_.test);
  }
  Report report = verdicts();
  report.test = options_.test;
  const std::vector<Clock> aligned = clocks();
  for (size_t trace = 0; trace < traces_.size(); ++trace) {
    std::deque<Timing> timings = traces_[trace].timings_;
    if (const auto log = log_checks_of(traces_[trace].model_)) {
      for (Timing& reset : log->resets()) timings.push_back(std::move(reset));
    }
    for (Timing& timing : timings) {
      timing.trace = trace;
      if (!is_selected(timing, all, aligned, options_)) continue;
      (timing.kind == "reset" ? report.resets : report.teardowns).push_back(std::move(timing));
    }
  }
  report.reset_loops = find_reset_loops(report.resets);
  return report;
}

}  // namespace rdmatrace
