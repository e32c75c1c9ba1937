// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"

#include <algorithm>

#include "analyzers/checks/registry.h"
#include "analyzers/relating/folding.h"
#include "analyzers/relating/other_logs.h"
#include "analyzers/runs/test_report.h"
#include "analyzers/summary.h"

namespace rdmatrace {
namespace {

// The resets that only lines of the log tell of, where those have both ends to within a second.
std::vector<Timing> logged_resets(const Model& model) {
  std::vector<Timing> timings;
  if (!model.recording.is_log() && !model.recording.trace_end()) return timings;
  for (const Episode& episode : find_episodes(model.log.all())) {
    const std::optional<LoggedTeardown> teardown = logged_teardown(episode);
    if (!teardown || !teardown->total || teardown->total->error > std::chrono::seconds(1) ||
        !teardown->is_reset || teardown->start->beside_probes)
      continue;
    Timing& timing = timings.emplace_back(Timing{"reset", episode.subject});
    timing.born = teardown->start->time;
    timing.start = timing.born - model.start;
    timing.total = teardown->total->time;
    timing.queues = episode.queues.value_or(0);
    timing.failed = teardown->failed;
    for (const LoggedTeardown::Part& part : teardown->parts)
      timing.phases.emplace_back(part.phase, part.time);
    timing.phases.emplace_back("unassigned", Duration());
  }
  return timings;
}

bool is_reported(const Finding& finding, const CheckOptions& options) {
  const std::set<std::string> kinds = finding.kinds();
  return !options.skip.contains(finding.kind) &&
         std::any_of(kinds.begin(), kinds.end(),
                     [&](const std::string& kind) { return options.selects(kind); });
}

// What came after the cut is unknown, and so are the losses of the last second before it.
void end_checks_at_cut(Report& report) {
  const auto cut = std::find_if(report.traces.begin(), report.traces.end(),
                                [](const TraceSummary& trace) { return trace.is_cut_off(); });
  for (CheckResult& check : report.checks) {
    if (cut == report.traces.end() || check.status != CheckResult::Status::clean) continue;
    check.status = CheckResult::Status::not_checked;
    check.reason = (report.traces.size() > 1 ? cut->file + ": " : "") + "the trace is cut off";
    check.clean_up_to_cut = true;
  }
}

}  // namespace

TraceAnalysis::TraceAnalysis(std::string name, const CheckOptions& options)
    : name_(std::move(name)) {
  for (const CheckEntry& entry : all_checks()) checks_.push_back(entry.make(model_, options));
  model_.operations.on_end([this](const OperationPtr& operation) {
    constexpr size_t kMaxTimings = 100000;
    if (operation->kind == Operation::Kind::connect ||
        operation->kind == Operation::Kind::qp_teardown)
      return;
    if (operation->kind == Operation::Kind::reset) new_qps_.note_reset(*operation, model_.objects);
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

  for (size_t trace = 0; trace < traces_.size(); ++trace) {
    const TraceAnalysis& analysis = traces_[trace];
    report.traces.push_back(summarize(analysis.name_, analysis.model_));
    report.traces.back().clock = aligned[trace];
    report.traces.back().unlisted_operations = analysis.unlisted_;
    const std::vector<Side> sides = sides_of(trace, aligned);
    const LogReading log = read_log(analysis.model_);
    for (size_t i = 0; i < analysis.checks_.size(); ++i) {
      const std::string kind(all_checks()[i].kind);
      Conclusion conclusion(kind, options_, sides, log);
      analysis.checks_[i]->conclude(conclusion);
      std::vector<Finding> found = conclusion.take_findings();
      if (const std::string reason = conclusion.reason_not_checked(); !reason.empty())
        doubts.try_emplace(kind, sides.front().label + reason);
      for (Finding& finding : found) {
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
  std::map<std::string, std::set<std::string>> seen_under;
  for (Finding& finding : fold_repeats(std::move(findings))) {
    for (const std::string& kind : finding.consequence_kinds) {
      if (!finding.recovered && kind != finding.kind) seen_under[kind].insert(finding.kind);
    }
    if (!is_reported(finding, options_)) continue;
    complete_from_log(finding);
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
                             doubt, false, seen_under[kind]});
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
  end_checks_at_cut(report);
  report.test = options_.test;
  const std::vector<Clock> aligned = clocks();
  for (size_t trace = 0; trace < traces_.size(); ++trace) {
    std::deque<Timing> timings = traces_[trace].timings_;
    for (Timing& reset : logged_resets(traces_[trace].model_)) timings.push_back(std::move(reset));
    for (Timing& timing : timings) {
      timing.trace = trace;
      if (!is_selected(timing, all, aligned, options_)) continue;
      (timing.kind == "reset" ? report.resets : report.teardowns).push_back(std::move(timing));
    }
  }
  report.reset_loops = find_reset_loops(report.resets);
  for (ResetLoop& loop : report.reset_loops) {
    for (ResetLoop::Growth& growth : loop.growth) {
      if (growth.what == "qps" && options_.test.empty())
        growth.newcomers = traces_[loop.trace].new_qps_.text(loop.controller);
    }
  }
  // The latencies are summed up over all tests.
  if (options_.test.empty()) report.latency = report_latencies(all, report);
  return report;
}

}  // namespace rdmatrace
