// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(FailedPosts, TheStateOfTheQpIsGiven) {
  Story story = on_rxe();
  story.device("rxe1", true, 0, 0xd100);
  story.qp(0x100, 17, {.owner = "nvmet_rdma", .device = 0xd100});
  story.nvmet_queue(0x100, 3);
  story.modify_qp(0x100, kernel::kInit);
  story.modify_qp(0x100, kernel::kRtr, 99);
  story.post(0x100, kernel::kEinval);
  EXPECT_EQ(facts(only_finding(story, "post-failed"), "errno state device queue"),
            R"("EINVAL" "RTR" "rxe1" 3)");
}

TEST(PostFailedInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: nvme_rdma_post_send failed with error code -22", "post-failed",
                "EINVAL");
}

}  // namespace
}  // namespace rdmatrace::test
