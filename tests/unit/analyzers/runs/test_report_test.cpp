// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/night.h"
#include "tests/unit/support/selecting.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

TEST(TestRows, FailedOnesComeFirstAndADeadOneHasNoVerdict) {
  Night night;
  night.run("nvme/003", "a", "");
  night.run("nvme/004", kHostile, "BUG: made up");
  night.start("nvme/005");
  const Report report = analyze(night.events());
  Strings order;
  for (const TestRow& row : report.tests) order.push_back(row.run.test + " " + row.run.status);
  EXPECT_EQ(order, (Strings{"nvme/004 fail", "nvme/005 ", "nvme/003 pass"}));
  const std::string text = text_report(report, false);
  EXPECT_TRUE(contains(text, "Tests: 1 failed, 1 passed, 1 without a verdict"));
  EXPECT_EQ(first_wide_line(text), "");
  EXPECT_EQ(first_unprintable_line(text), "");
}

TEST(TestRows, ALossCountsOnlyAgainstItsOwnTest) {
  Night night;
  night.start("nvme/003");
  night.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  night.finish("a", "pass");
  night.run("nvme/004", "a", "");
  night.end();
  const Folder folder;
  const std::string path = folder.write("night.bin", write_trace(night.events()));
  for (const auto& [test, status] : {std::pair{"nvme/003", CheckResult::Status::not_checked},
                                     {"nvme/004", CheckResult::Status::clean}}) {
    CheckOptions options;
    options.test = test;
    EXPECT_EQ(analyze(night.events(), options).checks.back().status, status) << test;
    EXPECT_EQ(analyze(cut_out(path, {test})).checks.back().status, status) << test;
  }
}

TEST(TestRows, AnUnknownTestNamesThoseThatAreThere) {
  Night night;
  night.run("nvme/003", "device", "");
  for (const auto& [test, hint] :
       {std::pair{"nvme/3", "the tests are nvme/003"}, {"nvme/003:file", "are 1 device"}}) {
    CheckOptions options;
    options.test = test;
    EXPECT_TRUE(contains(error_of([&] { analyze(night.events(), options); }), hint));
  }
}

}  // namespace
}  // namespace rdmatrace::test
