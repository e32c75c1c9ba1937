// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "base/files.h"
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

Report report_of_sample(const std::string& name) {
  return analyze(read_trace(source_file("traces/samples/" + name + ".bin")));
}

std::set<std::string> every_kind_in(const Report& report) {
  std::set<std::string> kinds;
  for (const auto* list : {&report.findings, &report.recovered}) {
    for (const Finding& finding : *list) {
      kinds.insert(finding.kind);
      kinds.insert(finding.consequence_kinds.begin(), finding.consequence_kinds.end());
    }
  }
  return kinds;
}

TEST(Analysis, ARecordingKnowsAllThatItsOwnLogDoes) {
  size_t compared = 0;
  for (const Path& path : list_directory(SOURCE_DIR "/traces/samples")) {
    if (path.extension() != ".bin") continue;
    Report of_log;
    // A log without a line that we know is refused.
    if (!error_of([&] { of_log = report_on(dmesg_of(path.stem())); }).empty()) continue;
    const std::set<std::string> in_trace = every_kind_in(report_of_sample(path.stem()));
    for (const std::string& kind : every_kind_in(of_log)) {
      EXPECT_TRUE(in_trace.contains(kind)) << path.stem() << " lacks " << kind;
      ++compared;
    }
  }
  EXPECT_GE(compared, 20U);
}

TEST(Analysis, AKindThatIsAConsequenceIsNotListedAsClean) {
  const Report report = report_of_sample("mr-pool-failure.host");
  for (const CheckResult& check : report.checks)
    EXPECT_EQ(check.seen_under, check.kind == "connect-failed"
                                    ? std::set<std::string>{"mr-pool-failure"}
                                    : std::set<std::string>{});
  const std::string text = text_report(report, false);
  EXPECT_TRUE(
      contains(text, "Seen as a consequence: connect-failed (of mr-pool-failure)\nClean: "));
  EXPECT_FALSE(contains(text.substr(text.find("Clean: ")), "connect-failed"));
}

TEST(Analysis, HealthyIoIsCleanOnAllChecksInSpiteOfSkips) {
  for (const char* name : {"healthy-nvme", "healthy-srp"}) {
    const Report report = report_of_sample(name);
    for (const CheckResult& check : report.checks)
      EXPECT_EQ(check.status, CheckResult::Status::clean) << name << " " << check.kind;
  }
}

TEST(Analysis, ChecksOfATraceThatIsCutOffHoldOnlyUpToTheCut) {
  const Report report = analyze(unended_sample("healthy-nvme"));
  for (const CheckResult& check : report.checks) {
    EXPECT_EQ(check.status, CheckResult::Status::not_checked);
    EXPECT_TRUE(check.clean_up_to_cut);
  }
  const std::string text = text_report(report, false);
  EXPECT_TRUE(contains(text, "\nClean only up to the cut: lost-page-offset"));
  EXPECT_FALSE(contains(text, "Clean: "));
}

TEST(Analysis, AReportSaysWhatWasActive) {
  const TraceSummary::Active active = report_of_sample("healthy-nvme").traces.at(0).active;
  EXPECT_EQ(active.devices, Strings{"rxe0"});
  EXPECT_EQ(active.sessions, Strings{"nvme0"});
  ASSERT_EQ(active.consumers.size(), 2U);
  EXPECT_EQ(active.consumers[0].owner.name, "nvme_rdma");
  EXPECT_EQ(active.consumers[0].qps, active.consumers[1].qps);
  EXPECT_GT(active.sends, 100U);
  EXPECT_TRUE(contains(text_report(analyze(on_rxe()), false), "\nActive: nothing."));
}

}  // namespace

}  // namespace rdmatrace::test
