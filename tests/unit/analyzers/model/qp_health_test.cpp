// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

constexpr Address kWatched = 0x100;

// By default of a consumer that logs no failed completion.
Story with_a_skip(std::string_view driver, const std::string& owner = "rds_rdma") {
  Story story;
  story.device("dev0", driver == "rxe");
  story.use_driver(driver);
  story.qp(kWatched, 17, {.owner = owner});
  story.bring_up(kWatched, 99);
  story.wait(1s);
  story.loss(RT_LOSS_RECURSION, Hook::op_poll_cq);
  return story;
}

void show_state(Story& story, kernel::QpState state) {
  Builder<QueueContents> queues;
  queues->qp = kWatched;
  queues->state = state;
  queues->dest_qp_num = 99;
  queues->occasion = RT_AT_END;
  story.add(queues);
}

void show_good_send(Story& story, Time posted) {
  Builder<event::QpCounts> counts;
  counts->qp = kWatched;
  counts->good_post_ns = posted.count();
  story.add(counts);
}

const std::string kSkipped = "events were lost: recursion";

TEST(QpHealth, ASkipStandsUntilSomethingClearsIt) {
  EXPECT_EQ(verdict(with_a_skip("rxe"), "completion-error"), kSkipped);
}

TEST(QpHealth, TheStateAtTheStopClearsItUnlessItIsErr) {
  for (const kernel::QpState state : {kernel::kRts, kernel::kErr}) {
    Story story = with_a_skip("rxe");
    show_state(story, state);
    EXPECT_EQ(verdict(story, "completion-error"), state == kernel::kRts ? "clean" : kSkipped);
  }
}

TEST(QpHealth, AQpThatEndsInErrIsNotCleanEvenIfNoSkipWasCounted) {
  Story story = on_rxe();
  story.qp(kWatched, 17, {.owner = "nvme_rdma"});
  story.bring_up(kWatched, 99);
  show_state(story, kernel::kErr);
  EXPECT_EQ(verdict(story, "completion-error"), "a QP ended in ERR, and no error of it was seen");
}

TEST(QpHealth, TheStateAtTeardownClearsItOnlyWhereTheDriverKnowsIt) {
  for (const std::string_view driver : {"rxe", "mlx5"}) {
    Story story = with_a_skip(driver);
    story.modify_qp(kWatched, kernel::kErr);
    story.destroy_qp(kWatched);
    EXPECT_EQ(verdict(story, "completion-error"), driver == "rxe" ? "clean" : kSkipped);
  }
}

TEST(QpHealth, AGoodCompletionClearsItOnlyIfItsWorkWasPostedLater) {
  Story story = with_a_skip("mlx5");
  show_good_send(story, story.now() - 500ms);
  EXPECT_EQ(verdict(story, "completion-error"), kSkipped);
  show_good_send(story, story.now());
  EXPECT_EQ(verdict(story, "completion-error"), "clean");
}

TEST(QpHealth, WhatFollowsAResetClearsNothingBeforeIt) {
  Story story = with_a_skip("mlx5");
  story.modify_qp(kWatched, kernel::kReset);
  story.bring_up(kWatched, 99);
  show_good_send(story, story.now());
  EXPECT_EQ(verdict(story, "completion-error"), kSkipped);
}

TEST(QpHealth, AFunctionForErrorsClearsItByItsSilenceAndItsOwnZeroMisses) {
  EXPECT_EQ(verdict(with_a_skip("siw"), "completion-error"), "clean");

  Story missed = with_a_skip("siw");
  missed.loss(RT_LOSS_RECURSION, Hook::siw_drop);
  EXPECT_EQ(verdict(missed, "completion-error"), kSkipped);

  Story dropped = with_a_skip("siw");
  Builder<event::QpDropped> drop;
  drop->qp = kWatched;
  dropped.add_from(Hook::siw_drop, drop);
  EXPECT_EQ(verdict(dropped, "completion-error"), kSkipped);
}

TEST(QpHealth, NothingClearsEventsThatWereLostOtherwise) {
  Story story = with_a_skip("rxe");
  story.loss(RT_LOSS_RING_FULL, Hook::op_poll_cq);
  show_state(story, kernel::kRts);
  EXPECT_EQ(verdict(story, "completion-error"), "events were lost: ring-full");
}

TEST(QpHealth, AFailedCompletionDoesNotTellOfARefusedKey) {
  Story story = with_a_skip("rxe");
  story.loss(RT_LOSS_RECURSION, Hook::rxe_ack);
  story.completion(kWatched, kernel::kRemoteAccess);
  EXPECT_EQ(verdict(story, "stale-rkey"), kSkipped);
}

}  // namespace

}  // namespace rdmatrace::test
