// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

struct Outage {
  Outage() {
    host = story.nvme_host(0, 1);
    story.async_event(kernel::kPortError, 1);
    story.wait(5s);
  }

  Story story = on_mlx5();
  NvmeHost host;
};

TEST(LinkDown, TakesExhaustedRetriesButNoLocalError) {
  Outage outage;
  outage.story.completion(outage.host.qps[1], kernel::kRetriesExceeded);
  outage.story.async_event(kernel::kPortActive, 1);
  EXPECT_TRUE(any_has(only_finding(outage.story, "link-down").consequences, "RETRY_EXC_ERR"));

  Outage other;
  other.story.completion(other.host.qps[1], kernel::kLocalProtection);
  other.story.async_event(kernel::kPortActive, 1);
  EXPECT_EQ(kinds_of(analyze(other.story).findings), Strings{"completion-error"});
}

TEST(LinkDown, IsRecoveredIfItCameBackAndNobodySuffered) {
  Outage outage;
  EXPECT_EQ(kinds_of(analyze(outage.story).findings), Strings{"link-down"});
  outage.story.async_event(kernel::kPortActive, 1);
  outage.story.wait(1min);
  outage.story.nvme_timeout(outage.host, 1);
  const Report report = analyze(outage.story);
  EXPECT_EQ(kinds_of(report.recovered), Strings{"link-down"});
  EXPECT_EQ(kinds_of(report.findings), Strings{"command-timeout"});
}

TEST(LinkDown, APortThatNobodyUsesIsNothing) {
  Story story = on_mlx5();
  story.async_event(kernel::kPortError, 1);
  const Report report = analyze(story);
  EXPECT_TRUE(report.findings.empty() && report.recovered.empty());
}

TEST(LinkDown, ThePortsEventAndItsInterfacesAreOneOutage) {
  Story story = on_mlx5();
  story.setting("device/mlx5_0/1", "netdev", "eth2");
  story.nvme_host(0, 1);
  story.link("eth9", true, false);
  EXPECT_TRUE(analyze(story).findings.empty());
  story.async_event(kernel::kPortError, 1);
  story.link("eth2", true, false);
  const Finding outage = only_finding(story, "link-down");
  EXPECT_EQ(facts(outage, "sort interface"), R"("carrier-lost" "eth2")");
  EXPECT_EQ(outage.count, 1);
}

TEST(LinkDownInALog, OnlyWithWhatFollowsSoon) {
  const std::string down = "[ 10.000000] mlx5_core 0000:03:00.0 eth2: Link down\n";
  const std::string timeout = "nvme nvme0: I/O 2 QID 1 timeout\n";
  EXPECT_EQ(kinds_of(report_on(down + "[ 40.000000] " + timeout).findings), Strings{"link-down"});
  EXPECT_EQ(kinds_of(report_on(down + "[900.000000] " + timeout).findings),
            Strings{"command-timeout"});
}

}  // namespace
}  // namespace rdmatrace::test
