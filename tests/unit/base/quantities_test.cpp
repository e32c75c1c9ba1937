// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/quantities.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(Quantities, Durations) {
  EXPECT_EQ(parse_duration("30"), 30s);
  EXPECT_EQ(parse_duration("250us"), 250us);
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration("1.1s"), 1100ms);
  EXPECT_EQ(parse_duration("2m"), 2min);
  EXPECT_EQ(parse_duration("1d"), 24h);
  for (const char* text : {"", "s", ".", "-1s", "1 s", "1.2.3", "1e3", "5x", "999999999999h"}) {
    EXPECT_TRUE(contains(error_of([&] { parse_duration(text); }), "is not a duration")) << text;
  }
}

TEST(Quantities, Sizes) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("64k"), 65536U);
  EXPECT_EQ(parse_size("1.5M"), 3U << 19);
  EXPECT_EQ(parse_size("8G"), uint64_t{8} << 30);
  for (const char* text : {"", "M", "-1", "1MB", "99999999999G"}) {
    EXPECT_TRUE(contains(error_of([&] { parse_size(text); }), "is not a size")) << text;
  }
}

}  // namespace
}  // namespace rdmatrace::test
