// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, BadOptionsGetOneMessage) {
  expect_refusal({}, "subcommand");
  expect_refusal({"analyze"}, "files");
  expect_refusal({"analyze", "--frobnicate", healthy_}, "--frobnicate");
  expect_refusal({"analyze", "--only", "no-such-kind", healthy_}, "no-such-kind");
  expect_refusal({"analyze", "--slow", "soon", healthy_}, "'soon' is not a duration");
  expect_refusal({"dump", "--qp", "many", healthy_}, "--qp");
  EXPECT_EQ(run({"analyze", "--help"}), 0);
  EXPECT_TRUE(contains(out_, "--require")) << out_;
}

}  // namespace
}  // namespace rdmatrace::test
