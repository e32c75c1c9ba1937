// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/text_report.h"
#include "analyzers/analysis.h"
#include "analyzers/runs/reset_loops.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/reports.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

Report hostile_report() {
  Finding finding;
  finding.kind = "remote-access-denied";
  finding.title = finding.advice = kHostile;
  finding.count = UINT64_MAX;
  finding.tests = finding.consequences = finding.evidence = {kHostile};
  finding.facts["owner"] = kHostile;
  using Style = Detail::Style;
  for (const Style style :
       {Style::fact, Style::timed, Style::cause, Style::likely_cause, Style::frame}) {
    finding.details.push_back({style, kHostile, 1000h});
  }
  Report report;
  report.traces.assign(
      2, {kHostile, {kHostile, kHostile, kHostile}, {{kHostile, kHostile, kHostile}}});
  report.findings = report.recovered = {finding};
  report.checks = {{"stuck-call", CheckResult::Status::not_checked, kHostile}};
  for (const Duration total : std::vector<Duration>{1ms, 2ms, 3ms, 4ms, 900h, 1000h}) {
    report.resets.push_back(
        {"reset", kHostile, 1, total, total, UINT32_MAX, true, {{"drain", total}}});
  }
  report.teardowns = report.resets;
  report.reset_loops = find_reset_loops(report.resets);
  return report;
}

TEST(ReportsText, HostileStringsNeitherReachTheTerminalNorWidenALine) {
  const Report report = hostile_report();
  expect_fit_for_mail(report);
  EXPECT_TRUE(contains(text_report(report, false), R"(\x1b[2J\xff)"));
  EXPECT_EQ(first_unprintable_line(text_timing(report.resets[0])), "");
}

TEST(ReportsText, ColourChangesNothingElse) {
  const Finding finding = hostile_report().findings[0];
  std::string coloured = text_finding(finding, true);
  for (const std::string_view code : {"\033[1;31m", "\033[0m"}) {
    coloured.erase(coloured.find(code), code.size());
  }
  EXPECT_EQ(coloured, text_finding(finding, false));
}

}  // namespace
}  // namespace rdmatrace::test
