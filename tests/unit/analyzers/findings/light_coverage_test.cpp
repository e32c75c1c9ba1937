// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What --light may call clean without a probe on the I/O path.
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

constexpr Address kLightQp = 0x100;
constexpr std::string_view kNoProbe = "--light has no probe on the I/O path";

Story light_with_qp(Story story, const QpTraits& traits) {
  story.make_light();
  story.qp(kLightQp, 17, traits);
  story.bring_up(kLightQp, 18);
  story.wait(1s);
  return story;
}

void inspect_at_end(Story& story, kernel::QpState state) {
  Builder<event::RxeQueues> queues;
  queues->qp = kLightQp;
  queues->state = state;
  queues->dest_qp_num = 18;
  queues->occasion = RT_AT_END;
  story.add(std::move(queues));
}

TEST(LightCoverage, OnRxeOnlyTheStateOfAnRcQpVouchesForIt) {
  Story unseen = light_with_qp(on_rxe(), {.owner = "verbs", .pid = 5});
  Story healthy = unseen;
  Story datagrams = light_with_qp(on_rxe(), {.owner = "verbs", .pid = 5, .type = 4});
  inspect_at_end(healthy, kernel::kRts);
  inspect_at_end(datagrams, kernel::kRts);
  for (const char* kind : {"completion-error", "stale-rkey", "remote-access-denied"}) {
    EXPECT_EQ(verdict(healthy, kind), "clean");
    EXPECT_EQ(verdict(unseen, kind), kNoProbe);
    EXPECT_EQ(verdict(datagrams, kind), kNoProbe);
  }
}

TEST(LightCoverage, OnAnAdapterOnlyAConsumerThatLogsItsErrorsIsClean) {
  EXPECT_EQ(verdict(light_with_qp(on_mlx5(), {.owner = "nvmet_rdma"}), "completion-error"),
            "clean");
  EXPECT_EQ(verdict(light_with_qp(on_mlx5(), {.owner = "rpcrdma"}), "completion-error"), kNoProbe);
  Story overrun = light_with_qp(on_mlx5(), {.owner = "nvmet_rdma"});
  overrun.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  EXPECT_EQ(verdict(overrun, "completion-error"), kNoProbe);
}

TEST(LightCoverage, WhatOnlyAReturnValueShowsIsNeverClean) {
  const Story story = light_with_qp(on_rxe(16384), {.owner = "nvme_rdma"});
  for (const char* kind :
       {"post-failed", "mr-pool-empty", "unexplained-error", "lost-page-offset", "mr-page-overrun"})
    EXPECT_EQ(verdict(story, kind), kNoProbe) << kind;
}

TEST(LightCoverage, AKeyThatWentAfterItsRequesterIsNotCalledStale) {
  constexpr Address kAsker = 0x180;
  constexpr Address kMr = 0x200;
  constexpr uint32_t kKey = 0xc11;
  for (const bool key_went_first : {true, false}) {
    Story story = light_with_qp(on_rxe(), {.owner = "verbs", .pid = 5});
    story.qp(kAsker, 18, {.owner = "verbs", .pid = 5});
    story.bring_up(kAsker, 17);
    Builder<event::Mr> mr;
    mr->mr = kMr;
    mr->device = Story::kDevice;
    mr->pid = 5;
    mr->rkey = kKey;
    story.add(std::move(mr));
    for (const bool key : {key_went_first, !key_went_first}) {
      Builder<event::Gone> gone;
      gone->object = key ? kMr : kAsker;
      gone->device = Story::kDevice;
      gone->kind = key ? RT_OBJECT_MR : RT_OBJECT_QP;
      story.wait(1ms);
      story.add(std::move(gone));
    }
    Builder<event::Nak> nak;
    nak->qp = kLightQp;
    nak->rkey = kKey;
    nak->syndrome = kernel::kNakAccess;
    nak->packet_opcode = RT_OPCODE_UNKNOWN;
    story.add(std::move(nak));
    EXPECT_EQ(verdict(story, "stale-rkey") == "found", key_went_first);
  }
}

TEST(LightCoverage, AnErrorThatIsReadDuringTheCleanUpCameBeforeIt) {
  Story story = light_with_qp(on_rxe(), {.owner = "verbs", .pid = 5});
  story.enter(Hook::destroy_qp, kLightQp);
  story.wait(1ms);
  Builder<event::Completion> failed;
  failed->qp = kLightQp;
  failed->status = kernel::kRetriesExceeded;
  story.add_from(Hook::rxe_qp_error, std::move(failed), true);
  story.leave();
  EXPECT_EQ(kinds_of(analyze(story).findings), Strings{"completion-error"});
}

TEST(LightCoverage, AnOpIsOnlyAsGoodAsItsStandIn) {
  for (const Hook missing : {Hook::none, Hook::rxe_cq_post}) {
    Story story = on_rxe(4096, missing);
    Builder<event::DriverOp> op;
    op->device = kFirstDevice;
    op->probe = index_of(Hook::op_poll_cq);
    op->stand_in = index_of(Hook::rxe_cq_post);
    op->armed = 1;
    story.add(std::move(op));
    story.qp(kLightQp, 17, {.owner = "nvme_rdma"});
    EXPECT_EQ(verdict(story, "completion-error"),
              missing == Hook::none ? "clean" : "no such symbol");
  }
}

}  // namespace
}  // namespace rdmatrace::test
