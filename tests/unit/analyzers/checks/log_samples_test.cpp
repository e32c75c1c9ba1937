// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What all checks together find in real logs.
#include <map>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/support.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(LogSamples, EachFaultIsOneFinding) {
  const Report report = report_on(log_sample("faults.dmesg"));
  ASSERT_EQ(kinds_of(report.findings),
            Strings({"mr-pool-failure", "connect-failed", "connect-failed", "bad-qp-transition",
                     "completion-error", "cq-overflow", "command-timeout", "slow-teardown",
                     "kernel-oops"}));
  const auto& found = report.findings;
  EXPECT_EQ(Json(found[0].facts["demand"]).dump(),
            R"({"queues":2,"depth":128,"sides":1,"mrs":256})");
  EXPECT_EQ(found[0].facts["queues_that_fit"].integer(), 1);
  EXPECT_EQ(found[0].facts["errno"], "ENOMEM");
  EXPECT_EQ(found[1].facts["status"].integer(), 8);
  EXPECT_EQ(found[2].facts["status"].integer(), 0x4182);
  EXPECT_EQ(found[4].facts["status"], "LOC_QP_OP_ERR");
  EXPECT_TRUE(any_has(found[4].consequences, "REM_OP_ERR"));
  EXPECT_TRUE(any_has(found[5].consequences, "RETRY_EXC_ERR"));
  EXPECT_EQ(found[6].title, "Read timed out on nvme0 queue 1");
  EXPECT_TRUE(any_has(found[7].consequences, "keep-alive of 5 s"));
  EXPECT_TRUE(any_has(found[7].consequences, "881 (0x371, aborted by the host)"));
  EXPECT_EQ(found[7].facts["record"], "sudo rdmatrace record -- nvme reset /dev/nvme0");
  EXPECT_TRUE(report.traces[0].machine.release.starts_with("6.12."));

  const std::string text = text_report(report, false);
  EXPECT_EQ(first_wide_line(text), "");
  for (const Finding& finding : found) {
    EXPECT_EQ(finding.facts["log_only"], true);
    EXPECT_EQ(finding.details.front().text, "From the log only.");
    EXPECT_TRUE(contains(text, "    " + finding.facts["record"].text() + "\n"));
  }
}

TEST(LogSamples, AHealthyLogHasNoFindingAndNoCleanCheck) {
  const Report report = report_on(log_sample("healthy.dmesg"));
  EXPECT_TRUE(report.findings.empty() && report.recovered.empty());
  EXPECT_EQ(report.resets.size(), 2U);
  for (const CheckResult& check : report.checks)
    EXPECT_EQ(check.status, CheckResult::Status::not_checked) << check.kind;
  EXPECT_EQ(error_of([&] { insist_on_checks(report, {}); }), "");
  EXPECT_TRUE(contains(error_of([&] { insist_on_checks(report, {.require = {"cq-overflow"}}); }),
                       "a log cannot rule it out"));
}

TEST(LogSamples, TheLogOfATraceNamesWhatItCanShow) {
  const std::map<std::string, Strings> expected{
      {"healthy-nvme", {}},
      {"command-timeout.backing-device", {"command-timeout"}},
      {"connect-failed.srp", {"connect-failed"}},
      {"lost-page-offset", {"connect-failed"}},
      {"mr-pool-empty", {"kernel-oops", "mr-pool-empty"}},
      {"mr-pool-failure.host", {"mr-pool-failure"}},
      {"mr-pool-failure.target", {"mr-pool-failure"}},
      {"post-failed.target", {"post-failed"}},
      {"remote-access-denied", {"completion-error"}}};
  for (const auto& [trace, kinds] : expected)
    EXPECT_EQ(kinds_of(report_on(dmesg_of(trace)).findings), kinds) << trace;
  EXPECT_TRUE(contains(text_on(dmesg_of("lost-page-offset")), "lost-page-offset, which"));
  EXPECT_EQ(report_on(dmesg_of("connect-failed.srp")).findings.at(0).facts["srp_status"].integer(),
            0x10001);
  EXPECT_EQ(report_on(dmesg_of("mr-pool-failure.host")).findings.at(0).facts["record"],
            "sudo rdmatrace record -- ./check nvme/999");
}

}  // namespace
}  // namespace rdmatrace::test
