// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/comparison.h"

#include <algorithm>

namespace rdmatrace {
namespace {

std::set<std::string> tests_that_ran(const Report& report) {
  std::set<std::string> tests;
  for (const TestRow& row : report.tests) {
    if (row.run.status != "not run") tests.insert(row.run.test);
  }
  return tests;
}

Comparison::Run describe_run(const RunProfile& run, const Report& report,
                             const std::set<std::string>& shared) {
  Comparison::Run described{report.traces.front()};
  const std::optional<event::End>& end = run.model.recording.end();
  if (end && end->reason == RT_END_COMMAND && !run.model.recording.is_log())
    described.status = end->status;
  for (const std::string& test : tests_that_ran(report)) {
    if (!shared.contains(test)) described.tests.push_back(test);
  }
  const std::vector<Hook> hooks = every_hook();
  const Recording& recording = run.model.recording;
  if (std::none_of(hooks.begin(), hooks.end(),
                   [&](Hook hook) { return recording.probe(hook) != nullptr; })) {
    described.call_doubt = "holds no calls";
  } else if (std::any_of(hooks.begin(), hooks.end(),
                         [&](Hook hook) { return recording.lost_since(hook, {}); })) {
    described.call_doubt = "lost events";
  } else if (!end) {
    described.call_doubt = "is cut off";
  } else if (described.trace.cuts.contains(RT_CUT_TIME) ||
             described.trace.cuts.contains(RT_CUT_SIZE)) {
    described.call_doubt = "is only a part of its recording";
  }
  return described;
}

// By test and variant. One that was run several times has failed if it ever did.
std::map<std::pair<std::string, std::string>, std::string> verdicts_of(const Report& report) {
  std::map<std::pair<std::string, std::string>, std::string> verdicts;
  for (const TestRow& row : report.tests) {
    if (row.run.status.empty()) continue;
    std::string& verdict = verdicts[{row.run.test, row.run.variant}];
    if (verdict != "fail") verdict = row.run.status;
  }
  return verdicts;
}

void compare_tests(const Report& good, const Report& bad, Comparison& comparison) {
  const auto before = verdicts_of(good);
  for (const auto& [name, verdict] : verdicts_of(bad)) {
    if (before.contains(name) && before.at(name) != verdict)
      comparison.verdicts.push_back({name.first, name.second, before.at(name), verdict});
  }
  std::stable_partition(comparison.verdicts.begin(), comparison.verdicts.end(),
                        [](const Comparison::Verdicts& verdicts) { return verdicts.broke(); });
}

void compare_calls(const RunProfile& bad, const std::set<std::string>& shared,
                   Comparison& comparison) {
  std::vector<std::optional<std::string>> scopes(shared.begin(), shared.end());
  scopes.push_back(shared.empty() ? std::nullopt : std::optional<std::string>(""));
  for (const auto& scope : scopes) {
    if (auto call = bad.calls.first_difference(scope)) comparison.calls.push_back(std::move(*call));
  }
  const auto rank = [&](const CallDifference& call) {
    const bool broke =
        std::any_of(comparison.verdicts.begin(), comparison.verdicts.end(),
                    [&](const auto& test) { return test.broke() && test.test == call.test; });
    return std::pair(!broke, call.at);
  };
  std::sort(comparison.calls.begin(), comparison.calls.end(),
            [&](const CallDifference& a, const CallDifference& b) { return rank(a) < rank(b); });
}

void compare_checks(const Report& good, const Report& bad, Comparison& comparison) {
  for (size_t i = 0; i < good.checks.size(); ++i) {
    const CheckResult& before = good.checks[i];
    const CheckResult& after = bad.checks.at(i);
    constexpr auto kNotChecked = CheckResult::Status::not_checked;
    if (before.status != kNotChecked && after.status != kNotChecked) {
      ++comparison.checked;
      continue;
    }
    const std::string reason = before.reason == after.reason ? "both: " + after.reason
                               : after.status == kNotChecked ? "BAD: " + after.reason
                                                             : "GOOD: " + before.reason;
    comparison.unchecked.push_back({after.kind, kNotChecked, reason});
  }
}

}  // namespace

RunProfile::RunProfile(Model& run_model, const RunProfile* good)
    : model(run_model),
      traits(run_model),
      calls(run_model, good == nullptr ? nullptr : &good->calls),
      times(run_model),
      commands(run_model) {}

size_t Comparison::count(FindingChange::Change change) const {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const FindingChange& finding) { return finding.change == change; });
}

bool Comparison::worse() const {
  return count(FindingChange::Change::came) + count(FindingChange::Change::only_bad) != 0 ||
         command_broke() || (!verdicts.empty() && verdicts.front().broke());
}

Comparison compare_runs(const RunProfile& good, const Report& good_report, const RunProfile& bad,
                        const Report& bad_report) {
  std::set<std::string> shared = tests_that_ran(good_report);
  const std::set<std::string> in_bad = tests_that_ran(bad_report);
  std::erase_if(shared, [&](const std::string& test) { return !in_bad.contains(test); });
  Comparison comparison{describe_run(good, good_report, shared),
                        describe_run(bad, bad_report, shared), shared.size()};
  compare_tests(good_report, bad_report, comparison);
  compare_checks(good_report, bad_report, comparison);
  compare_calls(bad, shared, comparison);
  comparison.findings = finding_changes(good_report, bad_report, shared);
  comparison.times = good.times.against(bad.times, shared);
  comparison.commands = good.commands.against(bad.commands);
  comparison.traits = good.traits.against(bad.traits);
  comparison.latencies = latency_changes(good.model, bad.model);
  return comparison;
}

}  // namespace rdmatrace
