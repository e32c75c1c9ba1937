// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparison.h"

#include <algorithm>

namespace rdmatrace {
namespace {

Comparison::Run describe_run(const RunProfile& run, const Report& report, const RunProfile& other) {
  Comparison::Run described{report.traces.front()};
  const std::optional<event::End>& end = run.model.recording.end();
  if (end && end->reason == RT_END_COMMAND) described.status = end->status;
  for (const auto& [test, verdicts] : run.tests) {
    if (!other.tests.contains(test)) described.tests.push_back(test);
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
  }
  return described;
}

void compare_tests(const RunProfile& good, const RunProfile& bad,
                   const std::set<std::string>& shared, Comparison& comparison) {
  for (const std::string& test : shared) {
    const auto& before = good.tests.at(test);
    for (const auto& [variant, verdict] : bad.tests.at(test)) {
      if (before.contains(variant) && before.at(variant) != verdict)
        comparison.verdicts.push_back({test, variant, before.at(variant), verdict});
    }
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
      times(run_model) {
  run_model.feed.on<event::Log>([this](const event::Log& log) {
    if (const std::string test = model.messages.test_at(time_of(log)); !test.empty()) tests[test];
  });
  // A test that was run several times has failed if it ever did.
  run_model.feed.on<event::TestResult>([this](const event::TestResult& e) {
    std::string& verdict =
        tests[std::string(text_of(e, e.test))][std::string(text_of(e, e.variant))];
    if (verdict != "fail") verdict = text_of(e, e.status);
  });
}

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
  Comparison comparison{describe_run(good, good_report, bad), describe_run(bad, bad_report, good)};
  std::set<std::string> shared;
  for (const auto& [test, verdicts] : good.tests) {
    if (bad.tests.contains(test)) shared.insert(test);
  }
  comparison.shared_tests = shared.size();
  compare_tests(good, bad, shared, comparison);
  compare_checks(good_report, bad_report, comparison);
  compare_calls(bad, shared, comparison);
  comparison.findings = finding_changes(good_report, bad_report, shared);
  comparison.times = good.times.against(bad.times, shared);
  comparison.traits = good.traits.against(bad.traits);
  return comparison;
}

}  // namespace rdmatrace
