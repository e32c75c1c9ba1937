// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/json/comparison_json.h"
#include "analyzers/findings/phrases.h"
#include "base/json.h"
#include "reports/json/latency_json.h"

namespace rdmatrace {
namespace {

constexpr std::array kPaceNames{"same", "slower", "faster", "not_comparable"};

Json compared_run_json(const Comparison::Run& run) {
  return {{"file", run.trace.file},
          {"kernel", run.trace.machine.release},
          {"seconds", seconds(run.trace.span)},
          {"exit_status", run.status ? Json(*run.status) : Json()},
          {"tests_only_here", run.tests},
          {"calls_doubt", run.call_doubt}};
}

Json finding_change_json(const FindingChange& change) {
  constexpr std::array kChanges{"came", "only_bad", "went", "only_good", "stayed"};
  return {{"change", kChanges.at(static_cast<size_t>(change.change))},
          {"kind", change.finding.kind},
          {"severity", change.finding.severity == Severity::error ? "error" : "warning"},
          {"title", change.finding.title},
          {"tests", change.tests},
          {"facts", change.finding.facts},
          {"doubt", change.doubt}};
}

Json call_difference_json(const CallDifference& call) {
  const auto tally = [](const std::map<int, uint64_t>& results) {
    Json list = Json::array();
    for (const auto& [result, count] : results)
      list.push_back({{"result", errno_name(result)}, {"calls", count}});
    return list;
  };
  return {{"test", call.test},
          {"function", call.function},
          {"callers", call.callers},
          {"subject", call.subject},
          {"at_seconds", seconds(call.at)},
          {"number", call.number},
          {"result", errno_name(call.result)},
          {"good", tally(call.good)},
          {"bad", tally(call.bad)},
          {"failures_only", call.failures_only}};
}

Json command_change_json(const CommandChange& change) {
  const auto tally = [](const CommandChange::Tally& sent) {
    return Json{{"calls", sent.calls},
                {"failures", sent.failures},
                {"median_seconds", seconds(sent.median)}};
  };
  return {{"command", change.command},
          {"change", change.change_name()},
          {"good", tally(change.good)},
          {"bad", tally(change.bad)}};
}

Json time_comparison_json(const TimeComparison& times) {
  Json phases = Json::array();
  for (const TimeComparison::Phase& phase : times.phases) {
    phases.push_back({{"phase", phase.name},
                      {"good_seconds", seconds(phase.good)},
                      {"bad_seconds", seconds(phase.bad)},
                      {"change", kPaceNames.at(static_cast<size_t>(phase.change))}});
  }
  return {{"operation", times.operation},
          {"good", {{"count", times.good.count}, {"queues", times.good.queues}}},
          {"bad", {{"count", times.bad.count}, {"queues", times.bad.queues}}},
          {"phases", phases}};
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Json json{{"version", 1},
            {"worse", comparison.worse()},
            {"good", compared_run_json(comparison.good)},
            {"bad", compared_run_json(comparison.bad)},
            {"shared_tests", comparison.shared_tests}};
  for (const char* key : {"tests", "findings", "not_compared", "calls", "times", "environment",
                          "commands", "latency"})
    json[key] = Json::array();
  for (const auto& [test, variant, good, bad] : comparison.verdicts)
    json["tests"].push_back({{"test", test}, {"variant", variant}, {"good", good}, {"bad", bad}});
  for (const auto& change : comparison.findings)
    json["findings"].push_back(finding_change_json(change));
  for (const CheckResult& check : comparison.unchecked)
    json["not_compared"].push_back({{"kind", check.kind}, {"reason", check.reason}});
  for (const auto& call : comparison.calls) json["calls"].push_back(call_difference_json(call));
  for (const auto& times : comparison.times) json["times"].push_back(time_comparison_json(times));
  for (const auto& change : comparison.commands)
    json["commands"].push_back(command_change_json(change));
  for (const auto& [scope, key, good, bad] : comparison.traits)
    json["environment"].push_back({{"scope", scope}, {"key", key}, {"good", good}, {"bad", bad}});
  for (const auto& [stage, good, bad, change] : comparison.latencies) {
    json["latency"].push_back({{"stage", stage_key(stage)},
                               {"good", figures_json(good)},
                               {"bad", figures_json(bad)},
                               {"change", kPaceNames.at(static_cast<size_t>(change))}});
  }
  // A trace's text need not be UTF-8.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace rdmatrace
