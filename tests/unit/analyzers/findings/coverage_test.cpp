// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// When a check may call a trace clean.
#include <map>

#include "analyzers/analysis.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "traces/events/event.h"
#include "traces/events/live_state.h"

namespace rdmatrace::test {
namespace {

TEST(AnalyzersCoverage, AMissingProbeOrItsLossesTurnOffOnlyTheChecksThatNeedIt) {
  EXPECT_EQ(unchecked(on_rxe()), Strings{});
  const std::map<Hook, Strings> needs{
      {Hook::rxe_set_page, {"lost-page-offset", "mr-page-overrun"}},
      {Hook::alloc_mr, {"mr-pool-failure"}},
      {Hook::mr_pool_get, {"mr-pool-empty"}},
      {Hook::drain_qp, {"slow-teardown", "stuck-call"}},
      {Hook::nvme_timeout, {"command-timeout"}},
      {Hook::rxe_ack, {"stale-rkey", "remote-access-denied"}},
      {Hook::srp_login, {}},
  };
  for (const auto& [hook, kinds] : needs) {
    SCOPED_TRACE(hook_info(hook).name);
    EXPECT_EQ(unchecked(on_rxe(4096, hook)), kinds);
    Story story = on_rxe();
    story.loss(RT_LOSS_RING_FULL, hook);
    EXPECT_EQ(unchecked(story), kinds);
  }
  EXPECT_EQ(verdict(on_rxe(4096, Hook::alloc_mr), "mr-pool-failure"), "no such symbol");
}

TEST(AnalyzersCoverage, LossesOfNoParticularProbe) {
  Story story = on_rxe();
  story.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  EXPECT_EQ(unchecked(story), (Strings{"kernel-oops", "adapter-failure", "unexplained-error"}));
  story.loss(RT_LOSS_DAMAGED, Hook::none);
  EXPECT_EQ(unchecked(story), all_kinds());
  EXPECT_EQ(analyze(story).traces.at(0).lost(), 6U);
}

TEST(AnalyzersCoverage, WhatOnlyRxeShowsIsNotCleanElsewhere) {
  Story story;
  story.device("adapter0", false);
  story.qp(0x100, 17, {.owner = "nvme_rdma"});
  EXPECT_EQ(unchecked(story),
            (Strings{"lost-page-offset", "mr-page-overrun", "stale-rkey", "remote-access-denied",
                     "leftover-completions", "cq-overflow", "adapter-failure"}));
}

TEST(AnalyzersCoverage, AnOpThatWasArmedLateMissedOnlyWhatCameBefore) {
  for (const bool used_before : {true, false}) {
    Story story = on_rxe();
    if (used_before) story.qp(0x100, 17);
    Builder<event::DriverOp> op;
    op->device = Story::kDevice;
    op->probe = index_of(Hook::op_post_send);
    op->armed = op->late = 1;
    story.add(op);
    story.qp(0x200, 18);
    EXPECT_EQ(verdict(story, "post-failed"),
              used_before ? "rxe0's post_send was not traced throughout" : "clean");
  }
}

TEST(AnalyzersCoverage, OpsThatWereArmedBeforeTheirDeviceWasListedAreRestatedAfterIt) {
  Story whole;
  Builder<event::DriverOp> early;
  early->device = Story::kDevice;
  early->probe = index_of(Hook::op_post_send);
  whole.add(early);
  whole.device("rxe0", true);
  LiveState state;
  for (const OwnedEvent& event : whole.events()) state.observe(event.view());
  Story part;
  state.replay([&](Event event) { part.add(OwnedEvent(event)); });
  part.qp(0x100, 17);
  EXPECT_EQ(verdict(part, "post-failed"), "clean");
}

TEST(AnalyzersCoverage, OfDevicesThatWereAlikeOneIsKept) {
  Story story;
  Builder<event::Gone> gone;
  gone->kind = RT_OBJECT_DEVICE;
  gone->object = Story::kDevice;
  for (int test = 0; test < 100; ++test) {
    story.device("soft0", test != 50);
    story.qp(0x100, 17);
    story.add(gone);
  }
  Model model;
  for (const OwnedEvent& event : story.events()) model.push(event.view());
  EXPECT_EQ(model.objects.all_devices().size(), 2U);
  EXPECT_EQ(verdict(story, "stale-rkey"), "rxe, siw and mlx5 only, and soft0 was used");
}

TEST(AnalyzersCoverage, TimeoutsAreCleanOnlyOfProtocolsThatShowThem) {
  for (const auto& [owner, expected] : std::map<std::string, std::string>{
           {"nvme_rdma", "clean"},
           {"ib_srp", "clean"},
           {"ib_isert", "clean"},
           {"ib_iser", "clean"},
           {"rds_rdma", "the timeouts of rds_rdma are not traced"},
           {"unheard_of", "the timeouts of unheard_of are not traced"}}) {
    Story story = on_rxe();
    story.qp(0x100, 17, {.owner = owner});
    EXPECT_EQ(verdict(story, "command-timeout"), expected);
  }
}

TEST(AnalyzersCoverage, WhatOnlyTheLogShowsNeedsAllOfIt) {
  Story story = on_rxe();
  story.qp(0x100, 17, {.owner = "ib_srp"});
  story.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  EXPECT_EQ(verdict(story, "command-timeout"), "log lines were lost: log-overrun");
}

TEST(AnalyzersCoverage, AProcessOnACardPostsUnseen) {
  Story story;
  story.device("adapter0", false);
  story.qp(0x100, 17, {.owner = "rping", .pid = 40});
  EXPECT_EQ(verdict(story, "post-failed"),
            "a process used adapter0, and only rxe and siw show a process's posts");
}

TEST(AnalyzersCoverage, AModuleThatConnectsWithoutRdmaCmIsNotSeenToFail) {
  Story story = on_rxe();
  story.qp(0x100, 17, {.owner = "smc"});
  story.bring_up(0x100, 99);
  EXPECT_EQ(verdict(story, "connect-failed"), "smc connects without rdma_cm");
}

}  // namespace
}  // namespace rdmatrace::test
