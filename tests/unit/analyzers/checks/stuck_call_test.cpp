// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/story.h"

namespace rdmatrace::test {
namespace {

class AnalyzersStuckCall : public testing::Test {
 protected:
  AnalyzersStuckCall() {
    story_.qp(0x100, 17);
    story_.enter(Hook::destroy_qp, 0x100);
    story_.wait(30s);
  }

  Story story_ = on_rxe();
};

TEST_F(AnalyzersStuckCall, AStackThatShowsTheCallConfirmsIt) {
  story_.stack("schedule+0x10\ncmd_exec+0x20\ndestroy_qp+0x30\n");
  EXPECT_EQ(facts(only_finding(story_, "stuck-call"), "function asleep_in qp_num"),
            R"("destroy_qp" "cmd_exec" 17)");
}

TEST_F(AnalyzersStuckCall, AThreadThatIsElsewhereHasMissedItsReturn) {
  story_.stack("schedule+0x10\ndestroy_qp_common+0x30\n");
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
}

TEST_F(AnalyzersStuckCall, SoHasAThreadThatIsGone) {
  story_.stack("", "X");
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
}

TEST_F(AnalyzersStuckCall, AMissedReturnIsNeitherStuckNorSlow) {
  story_.miss_return();
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
  EXPECT_TRUE(analyze(story_).findings.empty());
}

TEST_F(AnalyzersStuckCall, WithoutAStackNothingIsClaimed) {
  story_.end();
  EXPECT_TRUE(verdict(story_, "stuck-call").starts_with("destroy_qp has no return"));
}

TEST(LogSamples, AHungTaskCountsIfItIsInRdma) {
  const Report report = report_on(log_sample("hung.dmesg"));
  ASSERT_EQ(kinds_of(report.findings), Strings({"stuck-call"}));
  EXPECT_EQ(report.findings[0].facts["function"], "ib_drain_qp");
  expect_in_log(log_sample("hung.dmesg"), "stuck-call",
                "Blocked too: nvme:239 in nvme_reset_ctrl_sync.");
  EXPECT_EQ(gist_of(report_on(wrapped(in_form(log_sample("hung.dmesg"), "{text}"), 50))),
            gist_of(report));
  const auto elsewhere = [](std::string_view line) {
    return !contains(line, "[ib_core]") && !contains(line, "[nvme_rdma]");
  };
  EXPECT_TRUE(report_on(only_lines(log_sample("hung.dmesg"), elsewhere)).findings.empty());
}

TEST(StuckCallInALog, WordingsThatNoSampleHas) {
  expect_in_log(
      "INFO: task a:1 blocked in I/O wait for more than 9 seconds.\n rdma_destroy_id+0x1/0x2",
      "stuck-call", "9 s");
}

}  // namespace
}  // namespace rdmatrace::test
