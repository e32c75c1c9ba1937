// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/address_map.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(Scrub, KeepsDistancesButNotThoseThatAreAnAddress) {
  constexpr Address kBuffer = 0xffff'8881'0491'2abc;
  AddressMap map;
  map.widen_pages(16384);
  map.add(kBuffer, 1 << 20);
  map.add(0, kBuffer);
  map.add(0, 1 << 30);
  map.add(kBuffer + (1 << 30));
  map.settle();
  const Address moved = map.replace(kBuffer);
  EXPECT_EQ(moved, 0xfeed'0000'0000'2abc);
  EXPECT_EQ(map.replace(kBuffer + 999999) - moved, 999999);
  EXPECT_GT(map.replace(kBuffer + (1 << 30)) - moved, 1 << 20);
  EXPECT_LT(map.replace(kBuffer + (1 << 30)) - moved, 2 << 20);
  EXPECT_EQ(map.replace(0x2000'0000), 0x2000'0000);
}

}  // namespace
}  // namespace rdmatrace::test
