// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

Finding slow_destroy(Duration waited) {
  Story story = on_mlx5();
  story.qp(0x100, 17, {.owner = "nvme_rdma"});
  story.enter(Hook::destroy_qp, 0x100);
  story.send_command(0x50a);
  story.wait(2s);
  story.answer(0, 0, waited);
  story.leave();
  return only_finding(story, "slow-teardown");
}

std::string cause_of(const Finding& finding) {
  for (const Detail& detail : finding.details) {
    if (detail.style == Detail::Style::cause) return detail.text;
  }
  return "";
}

TEST(SlowFirmware, IsToldFromAWaitForASlot) {
  EXPECT_TRUE(contains(cause_of(slow_destroy(1ms)), "the firmware takes 2.00 s for each 2RST_QP"));
  EXPECT_TRUE(contains(cause_of(slow_destroy(1900ms)), "waits 1.90 s of its 2.00 s for a slot"));
}

TEST(SlowModify, ANeighbourThatDoesNotAnswerIsNoTeardown) {
  Story story = on_mlx5();
  story.qp(0x100, 17, {.owner = "app", .pid = 7});
  Builder<event::ModifyQp> modify;
  modify->qp = 0x100;
  modify->mask = kernel::kAttrState | kernel::kAttrAv;
  modify->state = kernel::kRtr;
  story.enter(Hook::modify_qp, modify);
  story.wait(1s);
  story.leave(kernel::kEtimedout);
  EXPECT_TRUE(contains(cause_of(only_finding(story, "bad-qp-transition")), "MAC address"));
}

}  // namespace
}  // namespace rdmatrace::test
