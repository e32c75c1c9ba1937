// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

// A host on an adapter, whose target is another machine.
struct Fabric {
  Fabric() {
    story.setting("recorder", "links", "watched");
    for (const char* name :
         {"local_ack_timeout_err", "packet_seq_err", "rp_cnp_handled", "rnr_nak_retry_err"})
      story.counter("mlx5_0", name, 100);
    host = story.nvme_host(0, 1);
    story.wait(1min);
  }
  void rise(const char* name, uint64_t by) { story.counter("mlx5_0", name, 100 + by); }

  Story story = on_mlx5();
  NvmeHost host;
};

TEST(NetworkLoss, AnAdapterIsCleanOnlyIfItsCountersWereRead) {
  EXPECT_EQ(verdict(Fabric().story, "network-loss"), "clean");
  Story unread = on_mlx5();
  unread.nvme_host(0, 1);
  EXPECT_EQ(verdict(unread, "network-loss"), "the resends of mlx5_0 were not seen");
}

TEST(NetworkLoss, CountersGiveALikelyCauseAndTakeOnlyTheTimeoutsOfTheirTime) {
  Fabric fabric;
  fabric.rise("local_ack_timeout_err", 9);
  fabric.rise("packet_seq_err", 40);
  EXPECT_EQ(only_finding(fabric.story, "network-loss").severity, Severity::warning);
  fabric.story.nvme_timeout(fabric.host, 1);
  const Finding loss = only_finding(fabric.story, "network-loss");
  EXPECT_EQ(facts(loss, "sort from to seen_by"), R"("loss" "10.0.0.1" "10.0.0.2" "counters")");
  EXPECT_EQ(loss.severity, Severity::error);
  EXPECT_EQ(loss.details.back().style, Detail::Style::likely_cause);
  fabric.story.wait(10min);
  fabric.story.nvme_timeout(fabric.host, 0);
  EXPECT_EQ(kinds_of(analyze(fabric.story).findings), (Strings{"network-loss", "command-timeout"}));
}

TEST(NetworkLoss, TakesTheTimeoutOfACommandThatItCaught) {
  Fabric fabric;
  fabric.rise("local_ack_timeout_err", 9);
  fabric.rise("packet_seq_err", 40);
  fabric.story.wait(29s);
  fabric.story.nvme_timeout(fabric.host, 1);
  EXPECT_EQ(kinds_of(analyze(fabric.story).findings), Strings{"network-loss"});
}

TEST(NetworkLoss, WhatDidNotStallIsRecoveredAndExplainsNoTimeout) {
  Fabric fabric;
  fabric.rise("packet_seq_err", 40);
  fabric.story.nvme_timeout(fabric.host, 1);
  const Report report = analyze(fabric.story);
  EXPECT_EQ(kinds_of(report.recovered), Strings{"network-loss"});
  EXPECT_EQ(kinds_of(report.findings), Strings{"command-timeout"});
}

TEST(NetworkLoss, CongestionIsNamedWhereItWasCounted) {
  Fabric fabric;
  fabric.rise("local_ack_timeout_err", 9);
  fabric.rise("packet_seq_err", 40);
  fabric.rise("rp_cnp_handled", 5000);
  EXPECT_EQ(facts(only_finding(fabric.story, "network-loss"), "sort congestion_notices"),
            R"("congestion" 5000)");
}

TEST(NetworkLoss, APeerThatIsNotReadyIsNoLoss) {
  Fabric fabric;
  fabric.rise("local_ack_timeout_err", 9);
  fabric.rise("rnr_nak_retry_err", 9);
  EXPECT_EQ(verdict(fabric.story, "network-loss"), "clean");
}

TEST(NetworkLoss, SilenceOfAnUnseenPeerBlamesNobody) {
  Story story = on_rxe();
  const NvmeHost host = story.nvme_host(0, 1);
  for (int i = 0; i < 6; ++i) story.resend(host.qps[1], 77);
  EXPECT_EQ(facts(only_finding(story, "network-loss"), "sort"), R"("no-answer")");

  Story failed = story;
  failed.completion(host.qps[1], kernel::kRetriesExceeded);
  EXPECT_EQ(kinds_of(analyze(failed).findings), Strings{"completion-error"});
  EXPECT_EQ(verdict(failed, "network-loss"),
            "a peer did not answer, and no trace shows whether it was there");

  // The resends have stopped and the QP works, so its peer was there.
  story.wait(20s);
  EXPECT_EQ(facts(only_finding(story, "network-loss"), "sort"), R"("black-hole")");
}

TEST(NetworkLoss, ResendsToAPeerThatIsGoneAreNone) {
  for (const bool gone : {false, true}) {
    Story story = on_rxe();
    story.device("rxe1", true, 0, 0xe000);
    story.qp(0x100, 7, {.owner = "app", .pid = 42});
    story.qp(0x200, 8, {.owner = "app", .pid = 42, .device = 0xe000});
    story.connect({"10.0.1.1", 1000, 0x100}, {"10.0.2.1", 2000, 0x200});
    if (gone) story.destroy_qp(0x200);
    for (int i = 0; i < 6; ++i) story.resend(0x100, 77);
    EXPECT_EQ(verdict(story, "network-loss"), gone ? "clean" : "found");
  }
}

TEST(NetworkLoss, OneTimeoutMayBeAPause) {
  Story story = on_rxe();
  const NvmeHost host = story.nvme_host(0, 1);
  story.resend(host.qps[1], 77);
  EXPECT_EQ(kinds_of(analyze(story).recovered), Strings{"network-loss"});
  for (const uint32_t position : {90, 200}) story.resend(host.qps[1], position);
  EXPECT_EQ(facts(only_finding(story, "network-loss"), "sort timeouts"), R"("loss" 3)");
}

}  // namespace
}  // namespace rdmatrace::test
