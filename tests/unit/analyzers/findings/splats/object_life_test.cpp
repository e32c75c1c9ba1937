// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The events are made up.
#include "base/strings.h"
#include "tests/unit/support/analysis.h"

namespace rdmatrace::test {
namespace {

constexpr Address kFreedQp = 0xffff888100001000;

Finding crash_after(Story& story, const std::string& registers) {
  for (const std::string& line : Strings{"Oops: general protection fault: 0000 [#1] SMP",
                                         "CPU: 0 PID: 7 Comm: a Not tainted 6.1 #1",
                                         "RIP: 0010:rxe_requester+0x1/0x2 [rdma_rxe]", registers,
                                         "Call Trace:", " do_task+0x1/0x2 [rdma_rxe]"})
    story.log(line);
  return only_finding(story, "kernel-oops");
}

Story with_destroyed_qp(Duration since) {
  Story story = on_rxe();
  story.qp(kFreedQp, 17);
  story.destroy_qp(kFreedQp);
  story.wait(since);
  return story;
}

const std::string kHoldsQp = "RAX: 0000000000000001 RBX: ffff888100001000 RCX: 0000000000000002";

TEST(ObjectLife, ARegisterThatHoldsADeadQpMakesAUseAfterFreeLikely) {
  Story story = with_destroyed_qp(3ms);
  const Finding finding = crash_after(story, kHoldsQp);
  EXPECT_EQ(finding.facts["object"]["name"], "QP 17 on rxe0");
  EXPECT_EQ(finding.facts["object"]["destroyed"]["function"], "destroy_qp");
  EXPECT_EQ(finding.details.back().style, Detail::Style::likely_cause);
  EXPECT_TRUE(contains(finding.details.back().text, "3.0 ms after destroy_qp had destroyed it"));
}

TEST(ObjectLife, NotOneThatDiedLongAgoOrWhoseMemoryIsInUseAgain) {
  Story old = with_destroyed_qp(1min);
  EXPECT_FALSE(crash_after(old, kHoldsQp).facts.contains("object"));
  Story reused = with_destroyed_qp(3ms);
  reused.qp(kFreedQp, 18);
  const Finding finding = crash_after(reused, kHoldsQp);
  EXPECT_EQ(finding.facts["object"]["name"], "QP 18 on rxe0");
  EXPECT_NE(finding.details.back().style, Detail::Style::likely_cause);
}

TEST(ObjectLife, OtherAddressesLeadNowhere) {
  Story story = with_destroyed_qp(3ms);
  EXPECT_FALSE(
      crash_after(story, "RAX: 0000000000000001 RBX: ffff888100009000 RCX: 0000000000000002")
          .facts.contains("object"));
}

}  // namespace
}  // namespace rdmatrace::test
