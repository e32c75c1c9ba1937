// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(CqOverflowInALog, WordingsThatNoSampleHas) {
  expect_in_log(
      "mlx5_core 0000:03:00.0: cq_err_event_notifier:505:(pid 0): CQ error on CQN 0x41, syndrome "
      "0x1",
      "cq-overflow", "0x41");
}

}  // namespace
}  // namespace rdmatrace::test
