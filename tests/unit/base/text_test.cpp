// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/text.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(ReportsText, NumbersAreRoundedBeforeTheirUnitIsChosen) {
  EXPECT_EQ(time_text(1500us), "1.5 ms");
  EXPECT_EQ(time_text(280ms), "280 ms");
  EXPECT_EQ(time_text(999900us), "1.00 s");
  EXPECT_EQ(time_text(9999ms), "10.0 s");
  EXPECT_EQ(counted(1000002, "MR"), "1,000,002 MRs");
  EXPECT_EQ(size_text(16384), "16 KiB");
  EXPECT_EQ(size_text(1), "1 byte");
}

}  // namespace
}  // namespace rdmatrace::test
