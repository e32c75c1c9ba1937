// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

void register_memory(Story& story, int result) {
  Builder<event::Pd> pd;
  pd->pd = 0x500;
  pd->device = Story::kDevice;
  pd->pid = 40;
  pd.header().flags = RT_EXISTING;
  story.add(pd);
  Builder<event::RegMr> request;
  request->pd = 0x500;
  request->length = 4096;
  story.enter(Hook::op_reg_user_mr, request);
  story.leave(result);
}

TEST(UnexplainedErrors, AFailedCallIsOneUntilItsOwnerGetsThrough) {
  Story story = on_rxe();
  register_memory(story, kernel::kEnomem);
  EXPECT_EQ(facts(only_finding(story, "unexplained-error"), "errno pid length"),
            R"("ENOMEM" 40 4096)");
  register_memory(story, 0);
  EXPECT_EQ(kinds_of(analyze(story).findings), Strings{});
  EXPECT_EQ(kinds_of(analyze(story).recovered), Strings{"unexplained-error"});
}

TEST(UnexplainedErrors, ACallThatPassesAFailureOnIsNoSecondOne) {
  Story story = on_rxe();
  story.enter(Hook::create_qp);
  story.enter(Hook::rw_init_mrs);
  story.leave(kernel::kEinval);
  story.leave(kernel::kEinval);
  EXPECT_EQ(facts(only_finding(story, "unexplained-error"), "function"), R"("rw_init_mrs")");
}

TEST(UnexplainedErrors, WhatAnotherCheckTellsIsNone) {
  Story story = on_rxe();
  story.qp(0x100, 17);
  story.modify_qp(0x100, kernel::kRts);
  only_finding(story, "bad-qp-transition");
  EXPECT_EQ(verdict(story, "unexplained-error"), "clean");
}

TEST(UnexplainedErrors, LinesOfAnotherTransportAreNotOurs) {
  Story story = on_rxe();
  story.nvme_host(0, 1);
  story.log("nvme nvme7: Identify Controller failed (-4)");
  story.log("nvmet: connect request for invalid subsystem nobody!");
  EXPECT_EQ(kinds_of(analyze(story).findings), Strings{});
  story.log("nvme nvme0: Identify Controller failed (-4)");
  EXPECT_EQ(only_finding(story, "unexplained-error").title,
            "Identify failed with EINTR (-4) on nvme0");
}

TEST(UnexplainedErrorInALog, ADriversOwnWords) {
  expect_in_log("rxe0: pd#26 rxe_reg_user_mr: returned err = -12", "unexplained-error",
                "rxe_reg_user_mr failed with ENOMEM");
  expect_in_log("scsi host3: ib_srp: Failed to map data (-22)", "unexplained-error", "EINVAL");
}

}  // namespace

}  // namespace rdmatrace::test
