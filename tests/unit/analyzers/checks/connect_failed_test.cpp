// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(FailedConnects, ARejectionIsOneFindingWhicheverEndsAreInView) {
  const auto seen = [](Address active, Address passive) {
    Story story = on_rxe();
    story.qp(0x100, 17, {.owner = "rpcrdma"});
    story.qp(0x200, 18, {.owner = "nfsd"});
    story.connect_rejected({"10.0.0.1", 40000, active}, {"10.0.0.2", 20049, passive}, 28);
    return facts(only_finding(story, "connect-failed"), "stage remote status");
  };
  EXPECT_EQ(seen(0x100, 0x200), R"("rejected" "10.0.0.2:20049" 28)");
  EXPECT_EQ(seen(0x100, 0), R"("rejected" "10.0.0.2:20049" 28)");
  EXPECT_EQ(seen(0, 0x200), R"("rejected-here" "10.0.0.1:40000" 28)");
}

TEST(FailedConnects, SmbIsJudgedByItsSecondPort) {
  Story story = on_rxe();
  story.qp(0x100, 17, {.owner = "cifs"});
  story.qp(0x200, 18, {.owner = "cifs"});
  story.connect_rejected({"10.0.0.1", 40000, 0x100}, {"10.0.0.2", 5445});
  EXPECT_EQ(facts(only_finding(story, "connect-failed"), "remote"), R"("10.0.0.2:5445")");

  Story answered = story;
  answered.connect({"10.0.0.1", 40001, 0x200}, {"10.0.0.2", 445, 0, 9});
  EXPECT_EQ(verdict(answered, "connect-failed"), "clean");

  story.request_connection({"10.0.0.1", 40001, 0x200}, {"10.0.0.2", 445});
  story.wait(5s);
  story.enter(Hook::cm_destroy_id, Story::cm_id_of(0x200));
  story.leave();
  EXPECT_EQ(facts(only_finding(story, "connect-failed"), "remote errno"),
            R"("10.0.0.2:445" "ETIMEDOUT")");
}

TEST(LogLines, AReconnectThatSucceedsIsRecovered) {
  const std::string lost =
      "nvme nvme0: starting error recovery\n"
      "nvme nvme0: Reconnecting in 10 seconds...\n"
      "nvme nvme0: Connect rejected: status 8 (invalid service ID).\n"
      "nvme nvme0: rdma connection establishment failed (-104)\n"
      "nvme nvme0: Failed reconnect attempt 1/60\n";
  const Report back = report_on(lost +
                                "nvme nvme0: Reconnecting in 10 seconds...\n"
                                "nvme nvme0: Successfully reconnected (2 attempts)\n");
  EXPECT_TRUE(back.findings.empty());
  EXPECT_EQ(kinds_of(back.recovered), Strings({"connect-failed"}));
  const Report gone = report_on(lost + "nvme nvme0: Removing ctrl: NQN \"x\"\n");
  ASSERT_EQ(kinds_of(gone.findings), Strings({"connect-failed"}));
  EXPECT_TRUE(any_has(gone.findings[0].consequences, "gave up"));
}

TEST(ConnectFailedInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: rdma connection establishment failed (-19)", "connect-failed",
                "no RDMA device");
  expect_in_log(
      "nvme nvme0: Connect rejected: status 28 (consumer defined) nvme status 4 (invalid host SQ "
      "size).",
      "connect-failed", "SQ size)");
  expect_in_log("nvme nvme0: Connect command failed, error wo/DNR bit: 6", "connect-failed",
                "internal error");
}

TEST(ConnectFailedInALog, Listeners) {
  expect_in_log("nvmet_rdma: binding CM ID to 10.9.9.9:4420 failed (-19)", "connect-failed",
                "no RDMA device has that address");
  for (const char* line :
       {"nvmet_rdma: rdma_listen failed (-98)", "ib_srpt rdma_listen() failed: -98",
        "isert: isert_setup_id: rdma_listen() failed: -98",
        "isert: isert_setup_id: rdma_bind_addr() failed: -98"})
    expect_in_log(line, "connect-failed", "the port is taken");
}

}  // namespace
}  // namespace rdmatrace::test
