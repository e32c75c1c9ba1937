// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/runs/test_report.h"

#include <algorithm>

#include "analyzers/runs/baseline.h"

namespace rdmatrace {
namespace {

RunId run_of(size_t trace, Time born, Time time, std::span<const Model* const> models,
             std::span<const Clock> clocks) {
  size_t source = trace;
  for (size_t other = 0; other < models.size() && models[source]->tests.all().empty(); ++other) {
    if (clocks[other].base == clocks[trace].base) source = other;
  }
  const Duration shift = clocks[trace].offset - clocks[source].offset;
  const std::optional<size_t> run = models[source]->tests.owner(born + shift, time + shift);
  return run ? RunId{source, *run} : kOutsideTests;
}

const TestRun& run_at(RunId id, std::span<const Model* const> models) {
  static const TestRun outside;
  return id == kOutsideTests ? outside : models[id.trace]->tests.all()[id.index];
}

bool is_wanted(RunId id, std::span<const Model* const> models, const CheckOptions& options) {
  return options.test.empty() || (id != kOutsideTests && run_at(id, models).matches(options.test));
}

int urgency(const TestRow& row) {
  if (row.run.status == "fail") return 0;
  return !row.findings.empty() ? 1 : row.run.status.empty() ? 2 : 3;
}

}  // namespace

void assign_runs(std::vector<Finding>& findings, std::span<const Model* const> models,
                 std::span<const Clock> clocks) {
  for (Finding& finding : findings)
    finding.run = run_of(finding.trace, finding.born, finding.begin, models, clocks);
}

void sort_by_test(std::vector<Finding>& findings, std::span<const Model* const> models,
                  const CheckOptions& options) {
  std::erase_if(findings,
                [&](const Finding& finding) { return !is_wanted(finding.run, models, options); });
  for (Finding& finding : findings) {
    const TestRun& run = run_at(finding.run, models);
    finding.runs[finding.run] = {run.test, run.variant, finding.count};
    const auto is_known = [&](const std::pair<std::string, std::string>& sort) {
      return options.baseline->knows(sort.first, sort.second, run.test, run.variant);
    };
    finding.known = !finding.recovered && options.baseline &&
                    (is_known({finding.kind, finding.signature}) ||
                     std::any_of(finding.stands_for.begin(), finding.stands_for.end(), is_known));
  }
}

bool is_selected(const Timing& timing, std::span<const Model* const> models,
                 std::span<const Clock> clocks, const CheckOptions& options) {
  if (options.test.empty()) return true;
  const Time begin = models[timing.trace]->start + timing.start;
  return is_wanted(run_of(timing.trace, timing.born, begin, models, clocks), models, options);
}

void list_tests(Report& report, std::span<const Model* const> models, const CheckOptions& options) {
  std::map<RunId, TestRow> rows;
  for (size_t trace = 0; trace < models.size(); ++trace) {
    const Model& model = *models[trace];
    for (size_t index = 0; index < model.tests.all().size(); ++index) {
      const TestRun& run = model.tests.all()[index];
      if (!is_wanted({trace, index}, models, options)) continue;
      rows[{trace, index}] = {trace, run, run.begin - model.start,
                              run.end.value_or(model.feed.now()) - run.begin};
    }
  }
  const auto enter = [&](std::vector<Finding>& findings, TestRow::Counts TestRow::*counts) {
    for (Finding& finding : findings) {
      for (const auto& [id, seen] : finding.runs) {
        if (id == kOutsideTests) continue;
        (rows[id].*counts)[finding.kind] += seen.count;
        if (std::find(finding.tests.begin(), finding.tests.end(), seen.test) == finding.tests.end())
          finding.tests.push_back(seen.test);
      }
    }
  };
  enter(report.findings, &TestRow::findings);
  enter(report.known, &TestRow::known);
  enter(report.recovered, &TestRow::recovered);
  for (auto& [id, row] : rows) report.tests.push_back(std::move(row));
  std::stable_sort(report.tests.begin(), report.tests.end(),
                   [](const TestRow& a, const TestRow& b) { return urgency(a) < urgency(b); });
}

}  // namespace rdmatrace
