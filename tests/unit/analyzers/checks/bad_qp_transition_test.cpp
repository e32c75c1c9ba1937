// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(BadQpTransitionInALog, WordingsThatNoSampleHas) {
  expect_in_log("rdma_rxe: invalid mask or state for qp", "bad-qp-transition", "refused");
}

}  // namespace
}  // namespace rdmatrace::test
