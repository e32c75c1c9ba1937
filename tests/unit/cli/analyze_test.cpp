// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, TheStatusSaysWhetherThereAreFindings) {
  EXPECT_EQ(run({"analyze", healthy_}), 0);
  EXPECT_TRUE(contains(out_, "Clean: ")) << out_;
  EXPECT_EQ(run({"analyze", faulty_}), 1);
  EXPECT_TRUE(contains(out_, "ERROR kernel-oops: BUG: made up")) << out_;
  EXPECT_EQ(first_unprintable_line(out_), "");
  EXPECT_EQ(run({"analyze", "--json", healthy_, faulty_}), 1);
  EXPECT_TRUE(out_.starts_with("{\n  \"version\": 1,")) << out_;
  EXPECT_EQ(run({"dump", faulty_}), 0);
  EXPECT_EQ(err_, "");
}

TEST_F(CliProgram, ATraceThatIsCutOffDoesNotSatisfyRequire) {
  expect_refusal({"analyze", "--require", "stuck-call", cut_},
                 "stuck-call holds only in part: the trace is cut off");
  EXPECT_TRUE(contains(out_, "Clean only up to the cut: ")) << out_;
  EXPECT_EQ(run({"analyze", "--only", "stuck-call", cut_}), 0);
}

TEST_F(CliProgram, ChecksCanBeChosenAndRequired) {
  EXPECT_EQ(run({"analyze", "--skip", "kernel-oops", faulty_}), 0);
  EXPECT_TRUE(contains(out_, "kernel-oops (not selected)")) << out_;
  EXPECT_EQ(run({"analyze", "--only", "stuck-call", faulty_}), 0);
  EXPECT_EQ(run({"analyze", "--only", "stuck-call,kernel-oops", faulty_}), 1);
  EXPECT_EQ(run({"analyze", "--require", "kernel-oops", healthy_}), 0);
  expect_refusal({"analyze", "--require", "stale-rkey", faulty_},
                 "stale-rkey could not run: rxe, siw and mlx5 only");
  EXPECT_TRUE(contains(out_, "ERROR kernel-oops")) << out_;
  expect_refusal({"analyze", "--only", "stale-rkey", healthy_}, "no check could run");
}

}  // namespace
}  // namespace rdmatrace::test
