// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(LogResets, PhasesComeFromTheStamps) {
  const Report report = report_on(kLongReset);
  ASSERT_EQ(kinds_of(report.findings), Strings({"slow-teardown"}));
  const Json facts = report.findings[0].facts;
  EXPECT_EQ(Json(facts["phases"]).dump(),
            R"({"teardown":12.0,"property_set":60.0,"reconnect":4.0})");
  EXPECT_EQ(facts["seconds_per_queue"], 0.25);
  EXPECT_EQ(facts["keep_alive"]["safe_queues"], 10);
  EXPECT_EQ(facts["keep_alive"]["safe_seconds"], 25);
  const std::string caveat = "No line says that this is RDMA";
  EXPECT_FALSE(contains(text_report(report, false), caveat));
  EXPECT_TRUE(contains(text_on(kExpiry), caveat));
}

TEST(LogResets, SlowIsRelativeToTheQueues) {
  const auto findings = [](int seconds, int queues) {
    return report_on(
               fmt::format("[ 10.000000] nvme nvme0: resetting controller\n"
                           "[ {0}.100000] nvme nvme0: creating {1} I/O queues.\n"
                           "[ {0}.200000] nvme nvme0: mapped {1}/0/0 default/read/poll queues.\n",
                           10 + seconds, queues))
        .findings.size();
  };
  EXPECT_EQ(findings(3, 2), 0U);
  EXPECT_EQ(findings(4, 2), 1U);
  EXPECT_EQ(findings(4, 64), 0U);
  EXPECT_EQ(findings(11, 64), 1U);
}

TEST(SlowSteps, AWaitForAKeepAliveIsNotOutsideRdma) {
  const auto advice = [](Hook step) {
    Story story = on_rxe();
    const NvmeHost host = story.nvme_host(0, 1);
    story.nvme_state(host, nvme::kLive, nvme::kResetting);
    story.enter(Hook::nvme_reset, host.ctrl);
    story.enter(step, host.ctrl);
    story.wait(10s);
    story.leave();
    story.leave();
    return only_finding(story, "slow-teardown").advice;
  };
  EXPECT_TRUE(contains(advice(Hook::nvme_stop_keep_alive), "record the target too"));
  EXPECT_TRUE(contains(advice(Hook::nvme_remove_io_tags), "look outside RDMA"));
}

}  // namespace
}  // namespace rdmatrace::test
