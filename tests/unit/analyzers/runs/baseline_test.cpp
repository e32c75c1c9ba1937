// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/runs/baseline.h"
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "reports/json/json_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/night.h"

namespace rdmatrace::test {
namespace {

TEST(Baselines, KnowAFindingOnlyInTheTestAndVariantThatHadIt) {
  Night before;
  before.run("nvme/008", "device", "BUG: old \xff");
  CheckOptions options;
  options.baseline = std::make_shared<Baseline>(json_report(analyze(before.events())), "old");

  Night after;
  after.run("nvme/008", "device", "BUG: old \xff");
  after.run("nvme/008", "file", "BUG: old \xff");
  after.run("nvme/010", "device", "BUG: old \xff");
  const Report report = analyze(after.events(), options);
  ASSERT_EQ(report.known.size(), 1U);
  EXPECT_EQ(report.known[0].count, 1U);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].tests, (Strings{"nvme/008", "nvme/010"}));

  // A report that was made with a baseline serves as the next one.
  options.baseline = std::make_shared<Baseline>(json_report(report), "newer");
  const Report again = analyze(after.events(), options);
  EXPECT_TRUE(again.findings.empty());
  EXPECT_EQ(check_of(again, "kernel-oops").status, CheckResult::Status::found);
}

TEST(Baselines, RefuseAnythingButAReport) {
  for (const std::string& text :
       Strings{"", "trace.bin: 1 finding", "[]", R"({"findings": 1})",
               R"({"findings": [{}], "known": []})", std::string(100000, '[')}) {
    EXPECT_TRUE(contains(error_of([&] { Baseline(text, "x"); }), "x is not a report in JSON"));
  }
}

}  // namespace
}  // namespace rdmatrace::test
