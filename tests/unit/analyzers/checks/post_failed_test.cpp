// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(FailedPosts, TheStateOfTheQpIsGiven) {
  Story story = on_rxe();
  story.device("rxe1", true, 0, 0xd100);
  story.qp(0x100, 17, {.owner = "nvmet_rdma", .device = 0xd100});
  story.nvmet_queue(0x100, 3);
  story.modify_qp(0x100, kernel::kInit);
  story.modify_qp(0x100, kernel::kRtr, 99);
  story.post(0x100, kernel::kEinval);
  EXPECT_EQ(facts(only_finding(story, "post-failed"), "errno state device queue"),
            R"("EINVAL" "RTR" "rxe1" 3)");
}

TEST(PostFailedInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: nvme_rdma_post_send failed with error code -22", "post-failed",
                "EINVAL");
}

TEST(FailedPosts, ACompleteLogClearsASkipOnlyForConsumersThatLogRefusals) {
  const auto after_skip = [](const std::string& owner, bool whole_log) {
    Story story = on_rxe();
    story.qp(0x100, 17, {.owner = owner});
    story.loss(RT_LOSS_RECURSION, Hook::op_post_recv);
    if (!whole_log) story.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
    return verdict(story, "post-failed");
  };
  EXPECT_EQ(after_skip("nvme_rdma", true), "clean");
  EXPECT_EQ(after_skip("nvme_rdma", false), "events were lost: recursion");
  EXPECT_EQ(after_skip("rpcrdma", true), "events were lost: recursion");
}

TEST(FailedPosts, AProbeAndALineAreOneIncidentAndALineAloneIsOneToo) {
  for (const bool probed : {true, false}) {
    Story story = on_rxe();
    const NvmeHost host = story.nvme_host(0, 1);
    if (probed) story.post(host.qps[1], kernel::kEinval);
    story.log("nvme nvme0: nvme_rdma_post_send failed with error code -22");
    const Finding finding = only_finding(story, "post-failed");
    EXPECT_EQ(finding.count, 1U);
    EXPECT_EQ(finding.facts.contains("qp_num"), probed);
    EXPECT_EQ(facts(finding, "controller errno"), R"("nvme0" "EINVAL")");
    EXPECT_FALSE(finding.facts.contains("record"));
  }
}

TEST(FailedPosts, AFullQueueThatDrainsIsRecoveredUnlessTheConsumerComplains) {
  for (const bool logged : {true, false}) {
    Story story = on_rxe();
    const NvmeHost host = story.nvme_host(0, 1);
    story.post(host.qps[1], kernel::kEnomem);
    if (logged) story.log("nvme nvme0: nvme_rdma_post_send failed with error code -12");
    Builder<event::QpCounts> later;
    later->qp = host.qps[1];
    later->occasion = RT_AT_END;
    story.add(later);
    const Report report = analyze(story);
    EXPECT_EQ(kinds_of(logged ? report.findings : report.recovered), Strings{"post-failed"});
    EXPECT_EQ(kinds_of(logged ? report.recovered : report.findings), Strings{});
  }
}

}  // namespace
}  // namespace rdmatrace::test
