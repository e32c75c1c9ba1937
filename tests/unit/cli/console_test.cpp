// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, AReportThatCannotBeWrittenIsAFailure) {
  expect_refusal({"analyze", healthy_}, "cannot write to stdout", "/dev/full");
  expect_refusal({"dump", healthy_}, "cannot write to stdout", "/dev/full");
}

}  // namespace
}  // namespace rdmatrace::test
