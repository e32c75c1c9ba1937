// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(StaleRkeyInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: Bogus remote invalidation for rkey 0x1a2b", "stale-rkey", "0x1a2b");
  expect_in_log("rdma_rxe: rxe_invalidate_mr: wr key (0x301) doesn't match mr key (0x302)",
                "stale-rkey", "0x301");
}

}  // namespace
}  // namespace rdmatrace::test
