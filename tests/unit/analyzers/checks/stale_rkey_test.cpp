// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

void add_qp_and_drop_mr(Story& story) {
  story.qp(0x100, 7, {.owner = "app", .pid = 42});
  Builder<event::Mr> mr;
  mr->mr = 0x200;
  mr->device = Story::kDevice;
  mr->pid = 42;
  mr->rkey = 0x2aa;
  story.add(std::move(mr));
  Builder<event::Gone> gone;
  gone->object = 0x200;
  gone->device = Story::kDevice;
  gone->kind = RT_OBJECT_MR;
  story.add(std::move(gone));
}

TEST(StaleRkey, AnEventBesideTheDriversRefusalAddsNothing) {
  Story story = on_rxe();
  add_qp_and_drop_mr(story);
  story.enter(Hook::op_dereg_mr, 0x200);
  story.leave();
  story.async_event(kernel::kQpAccessError, 0x100);
  Builder<event::Nak> nak;
  nak->qp = 0x100;
  nak->rkey = 0x2aa;
  nak->syndrome = kernel::kNakAccess;
  story.add(std::move(nak));
  EXPECT_EQ(facts(only_finding(story, "stale-rkey"), "reason"), R"("deregistered")");
}

TEST(StaleRkey, AKeyThatWentOnlyAfterTheEventIsNoSuspect) {
  for (const bool revoked_first : {true, false}) {
    Story story = on_mlx5();
    add_qp_and_drop_mr(story);
    story.enter(Hook::op_dereg_mr, 0x200);
    if (revoked_first) story.leave();
    story.async_event(kernel::kQpAccessError, 0x100);
    if (!revoked_first) story.leave();
    EXPECT_EQ(kinds_of(analyze(story).findings),
              Strings{revoked_first ? "stale-rkey" : "async-error"});
    story.loss(RT_LOSS_RECURSION, Hook::mlx5_qp_event);
    EXPECT_EQ(kinds_of(analyze(story).findings), Strings{"async-error"});
  }
}

TEST(StaleRkeyInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: Bogus remote invalidation for rkey 0x1a2b", "stale-rkey", "0x1a2b");
  expect_in_log("rdma_rxe: rxe_invalidate_mr: wr key (0x301) doesn't match mr key (0x302)",
                "stale-rkey", "0x301");
}

}  // namespace
}  // namespace rdmatrace::test
