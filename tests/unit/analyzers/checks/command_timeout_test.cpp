// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(CommandTimeouts, TheControllerQueueAndQpAreNamed) {
  Story story = on_rxe();
  story.nvme_host(0, 1);
  const NvmeHost host = story.nvme_host(1, 2);
  story.post(host.qps[2]);
  story.completion(host.qps[2]);
  story.wait(30s);
  story.tick();
  EXPECT_EQ(kinds_of(analyze(story).findings), Strings{});

  story.nvme_timeout(host, 2);
  EXPECT_EQ(facts(only_finding(story, "command-timeout"), "controller queue qp_num verdict"),
            R"("nvme1" 2 202 "sent-no-reply")");
}

Builder<QueueContents> queues_of(uint64_t qp, kernel::QpState state, uint32_t sends,
                                 uint32_t unsent = 0, uint32_t occasion = RT_AT_TIMEOUT) {
  Builder<QueueContents> contents;
  contents->qp = qp;
  contents->state = state;
  contents->sq_used = sends;
  contents->sq_unsent = unsent;
  contents->occasion = occasion;
  return contents;
}

Finding timeout_after_resend(uint32_t unsent_before, bool resends_again) {
  Story story = on_rxe();
  const NvmeHost host = story.nvme_host(0, 1);
  story.resend(host.qps[1], 1, 64);
  story.add(queues_of(host.qps[1], kernel::kRts, 13, unsent_before, RT_AT_SAMPLE));
  story.wait(30s);
  if (resends_again) story.resend(host.qps[1], 2, 64);
  story.nvme_timeout(host, 1, 2);
  story.add_from(Hook::nvme_timeout, queues_of(host.qps[1], kernel::kRts, 13, 6));
  return only_finding(story, "command-timeout");
}

TEST(CommandTimeouts, ASendQueueThatStandsStillAfterAResend) {
  EXPECT_TRUE(contains(facts(timeout_after_resend(6, false), "stalled_seconds"), "30."));
  EXPECT_FALSE(timeout_after_resend(5, false).facts.contains("stalled_seconds"));
  EXPECT_FALSE(timeout_after_resend(6, true).facts.contains("stalled_seconds"));
}

TEST(CommandTimeouts, QueuesThatRecoveryHasFlushedBlameNobody) {
  Story story = on_rxe();
  const NvmeHost host = story.nvme_host(0, 2);
  const auto time_out = [&](uint32_t qid, kernel::QpState state, uint32_t sends) {
    story.nvme_timeout(host, qid, 2);
    story.add_from(Hook::nvme_timeout, queues_of(host.qps[qid], state, sends));
    story.wait(5ms);
  };
  time_out(1, kernel::kRts, 3);
  time_out(1, kernel::kErr, 0);
  time_out(2, kernel::kErr, 0);
  const Finding finding = only_finding(story, "command-timeout");
  EXPECT_EQ(facts(finding, "verdict"), R"("sent-no-reply")");
  EXPECT_EQ(finding.count, 3U);
}

TEST(CommandTimeouts, AnEmptySendQueueCountsOnlyWhileTheQpWorks) {
  const auto verdict = [](kernel::QpState state) {
    Story story = on_rxe();
    const NvmeHost host = story.nvme_host(0, 1);
    story.nvme_timeout(host, 1, 2);
    story.add_from(Hook::nvme_timeout, queues_of(host.qps[1], state, 0));
    return facts(only_finding(story, "command-timeout"), "verdict");
  };
  EXPECT_EQ(verdict(kernel::kRts), R"("never-sent")");
  EXPECT_EQ(verdict(kernel::kErr), R"("qp-failed")");
}

TEST(CommandTimeoutInALog, WordingsThatNoSampleHas) {
  expect_in_log(
      "nvme nvme0: I/O 7 QID 3 timeout\nnvme0n1: Read(0x2) @ LBA 8, 8 blocks, I/O Error (sct 0x3 "
      "/ sc 0x71)",
      "command-timeout", "Read failed with NVMe status 881");
}

}  // namespace
}  // namespace rdmatrace::test
