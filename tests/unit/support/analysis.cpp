// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"

#include "base/json.h"
#include "base/strings.h"

namespace rdmatrace::test {

Report analyze(const Events& events, const CheckOptions& options) {
  Analysis analysis(options);
  Model& model = analysis.add_trace("made-up").model();
  for (const OwnedEvent& event : events) model.push(event.view());
  return analysis.report();
}

Report analyze(const Story& story) {
  Events events = story.events();
  if (events.back().view().type() != RT_EVENT_end)
    events.push_back(Builder<event::End>(story.now()));
  return analyze(events);
}

std::string verdict(const Story& story, std::string_view kind) {
  for (const CheckResult& check : analyze(story).checks) {
    if (check.kind != kind) continue;
    if (check.status == CheckResult::Status::not_checked) return check.reason;
    return check.status == CheckResult::Status::found ? "found" : "clean";
  }
  return "no such check";
}

const CheckResult& check_of(const Report& report, std::string_view kind) {
  const auto is_it = [&](const CheckResult& check) { return check.kind == kind; };
  return report.checks.at(std::find_if(report.checks.begin(), report.checks.end(), is_it) -
                          report.checks.begin());
}

Strings unchecked(const Story& story) {
  Strings kinds;
  for (const CheckResult& check : analyze(story).checks) {
    if (check.status == CheckResult::Status::not_checked) kinds.push_back(check.kind);
  }
  return kinds;
}

Finding only_finding(const Story& story, std::string_view kind) {
  const Report report = analyze(story);
  EXPECT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings.at(0).kind, kind);
  return report.findings.at(0);
}

std::string facts(const Finding& finding, std::string_view names) {
  std::string text;
  for (const std::string_view name : split(names, " ")) {
    text += (text.empty() ? "" : " ") + Json(finding.facts).at(std::string(name)).dump();
  }
  return text;
}

Strings kinds_of(const std::vector<Finding>& findings) {
  Strings kinds;
  for (const Finding& finding : findings) kinds.push_back(finding.kind);
  return kinds;
}

}  // namespace rdmatrace::test
