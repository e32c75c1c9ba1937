// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/splats/frame.h"

#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(Frame, EachFormGivesItsParts) {
  for (const auto& [line, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {" f.isra.0+0x1a/0x20 [m]", "f.isra.0+0x1a/0x20 [m]"},
           {" ? f+0x1/0x2", "? f+0x1/0x2"},
           {"f+0x1/0x2 [m 0123456789abcdef]", "f+0x1/0x2 [m]"},
           {"f+0x1/0x2 [m] (P)", "f+0x1/0x2 [m]"},
           {"[<0>] f+0x1/0x2 [m]", "f+0x1/0x2 [m]"},
           {"([<000003ff80a1b2c4>] f+0x1/0x2 [m])", "f+0x1/0x2 [m]"},
           {"[c000000012345678] [c008000001234567] .f+0x1/0x2 [m] (unreliable)", "? f+0x1/0x2 [m]"},
           {"f+0x1/0x2 drivers/a.c:12", "f+0x1/0x2 drivers/a.c:12"},
           {"f include/a.h:3 [inline]", "f include/a.h:3 (inlined)"},
           {"f (./include/a.h:3 drivers/a.c:12) m", "f [m] drivers/a.c:12"},
       }) {
    EXPECT_EQ(parse_frame(line).value_or(Frame()).text(), text) << line;
  }
}

TEST(Frame, OtherTextIsNone) {
  for (const char* line :
       {"", "0x0", "? 0xffffffffc094a0de", "see the patch", "[", "+0x1/0x2", "."})
    EXPECT_FALSE(parse_frame(line)) << line;
}

}  // namespace
}  // namespace rdmatrace::test
