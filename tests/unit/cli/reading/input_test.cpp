// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/files.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, WhatIsNoTraceGetsOneMessage) {
  const Folder empty;
  const std::vector<std::pair<std::string, std::string>> files{
      {folder_.path() / "missing\033[2J", "No such file"},
      {empty.path(), "holds no rdmatrace trace"},
      {folder_.write("empty", ""), "is empty"},
      {"-", "stdin is empty"},
      {folder_.write("foreign", kHostile), "is not an rdmatrace trace"},
      {folder_.write("stub", read_file(healthy_)->substr(0, 60)), "before its first event"},
  };
  for (const auto& [file, message] : files) {
    for (const char* command : {"analyze", "dump"}) {
      expect_refusal({command, file}, message);
      EXPECT_EQ(out_, "");
    }
  }
}

TEST_F(CliProgram, ACutTraceIsReadUpToTheCutAndSaysSo) {
  EXPECT_EQ(run({"analyze", cut_}), 1);
  EXPECT_TRUE(contains(out_, "The trace is cut off")) << out_;
  EXPECT_EQ(run({"analyze", "--json", cut_}), 1);
  EXPECT_TRUE(contains(out_, R"("complete": false)")) << out_;
  EXPECT_EQ(run({"dump", cut_}), 0);
  EXPECT_TRUE(contains(out_, "BUG: made up"));
  EXPECT_TRUE(contains(err_, "is cut off")) << err_;
}

TEST_F(CliProgram, ADashIsStdin) {
  EXPECT_EQ(run({"analyze", "-"}, faulty_), 1);
  EXPECT_TRUE(out_.starts_with("stdin: 1 finding in 10.0 s\n")) << out_;
  // With several files, dump reads each twice.
  EXPECT_EQ(run({"dump", healthy_, "-"}, faulty_), 0);
  EXPECT_TRUE(contains(out_, "log file=stdin"));
}

}  // namespace
}  // namespace rdmatrace::test
