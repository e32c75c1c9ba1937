// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(StaleRkey, AKeyThatWentOnlyAfterTheEventIsNoSuspect) {
  for (const bool revoked_first : {true, false}) {
    Story story = on_mlx5();
    story.qp(0x100, 7, {.owner = "app", .pid = 42});
    Builder<event::Mr> mr;
    mr->mr = 0x200;
    mr->device = Story::kDevice;
    mr->pid = 42;
    story.add(std::move(mr));
    Builder<event::Gone> gone;
    gone->object = 0x200;
    gone->device = Story::kDevice;
    gone->kind = RT_OBJECT_MR;
    story.add(std::move(gone));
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
