// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, DumpKeepsToATimeRange) {
  EXPECT_EQ(run({"dump", "--json", "--since", "12", "--until", "18s", faulty_}), 0);
  EXPECT_EQ(split(out_, "\n").size(), 1U) << out_;
  EXPECT_TRUE(contains(out_, R"("event":"log")")) << out_;
}

}  // namespace
}  // namespace rdmatrace::test
