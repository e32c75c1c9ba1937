// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/time.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(TimeNamespace, OnlyTheMonotonicOffsetCounts) {
  EXPECT_EQ(monotonic_offset(""), 0s);
  EXPECT_EQ(monotonic_offset("monotonic       86400         5\nboottime 7 0"), 24h + 5ns);
  EXPECT_EQ(monotonic_offset("boottime 7 0\nmonotonic         -2 500000000"), -1500ms);
}

}  // namespace
}  // namespace rdmatrace::test
