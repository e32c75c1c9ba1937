// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the built program. `record` loads BPF, so it is run only in the guests of tests/vm.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/strings.h"
#include "cli/support.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

TEST(CliUnits, Durations) {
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

TEST(CliUnits, Sizes) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("64k"), 65536U);
  EXPECT_EQ(parse_size("1.5M"), 3U << 19);
  EXPECT_EQ(parse_size("8G"), uint64_t{8} << 30);
  for (const char* text : {"", "M", "-1", "1MB", "99999999999G"}) {
    EXPECT_TRUE(contains(error_of([&] { parse_size(text); }), "is not a size")) << text;
  }
}

class CliProgram : public testing::Test {
 protected:
  // Neither machine has an rxe, so the checks that need one cannot run.
  CliProgram() {
    Story story;
    story.end();
    healthy_ = folder_.write("healthy.bin", write_trace(story.events()));
    story = Story();
    story.wait(5s);
    story.log("BUG: made up");
    story.wait(5s);
    story.end();
    const std::string trace = write_trace(story.events(), story.events().size() - 1);
    faulty_ = folder_.write("faulty.bin", trace);
    cut_ = folder_.write("cut.bin", trace.substr(0, trace.size() - 1));
  }

  int run(Strings words, const std::string& input = "/dev/null", const std::string& output = "") {
    words.insert(words.begin(), PROGRAM);
    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    const std::string out = folder_.write("out", "");
    const std::string err = folder_.write("err", "");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, (output.empty() ? out : output).c_str(), O_WRONLY,
                                     0);
    posix_spawn_file_actions_addopen(&files, 2, err.c_str(), O_WRONLY, 0);
    pid_t pid = 0;
    int status = -1;
    if (posix_spawn(&pid, PROGRAM, &files, nullptr, argv.data(), environ) == 0) {
      waitpid(pid, &status, 0);
    }
    posix_spawn_file_actions_destroy(&files);
    out_ = read_file(out).value();
    err_ = read_file(err).value();
    // A sanitizer exits with 1, as a finding does.
    EXPECT_TRUE(err_.empty() || err_.starts_with("rdmatrace: ")) << err_;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void expect_refusal(const Strings& words, std::string_view message,
                      const std::string& output = "") {
    SCOPED_TRACE(testing::PrintToString(words));
    EXPECT_EQ(run(words, "/dev/null", output), 2);
    const auto lines = split(err_, "\n");
    ASSERT_EQ(lines.size(), 2U) << err_;
    EXPECT_TRUE(contains(lines[0], message)) << err_;
    EXPECT_TRUE(lines[1].starts_with("  Next: ")) << err_;
    EXPECT_EQ(first_unprintable_line(err_), "");
  }

  Folder folder_;
  std::string healthy_;
  std::string faulty_;
  std::string cut_;
  std::string out_;
  std::string err_;
};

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

TEST_F(CliProgram, WhatIsNoTraceGetsOneMessage) {
  const std::vector<std::pair<std::string, std::string>> files{
      {folder_.path() / "missing\033[2J", "No such file"},
      {folder_.path(), "is a folder"},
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

TEST_F(CliProgram, ChecksCanBeChosenAndRequired) {
  EXPECT_EQ(run({"analyze", "--skip", "kernel-oops", faulty_}), 0);
  EXPECT_TRUE(contains(out_, "kernel-oops (not selected)")) << out_;
  EXPECT_EQ(run({"analyze", "--only", "stuck-call", faulty_}), 0);
  EXPECT_EQ(run({"analyze", "--only", "stuck-call,kernel-oops", faulty_}), 1);
  EXPECT_EQ(run({"analyze", "--require", "kernel-oops", healthy_}), 0);
  expect_refusal({"analyze", "--require", "stale-rkey", faulty_},
                 "stale-rkey could not run: rxe only");
  EXPECT_TRUE(contains(out_, "ERROR kernel-oops")) << out_;
  expect_refusal({"analyze", "--only", "stale-rkey", healthy_}, "no check could run");
}

TEST_F(CliProgram, DumpKeepsToATimeRange) {
  EXPECT_EQ(run({"dump", "--json", "--since", "12", "--until", "18s", faulty_}), 0);
  EXPECT_EQ(split(out_, "\n").size(), 1U) << out_;
  EXPECT_TRUE(contains(out_, R"("event":"log")")) << out_;
}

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

TEST_F(CliProgram, AReportThatCannotBeWrittenIsAFailure) {
  expect_refusal({"analyze", healthy_}, "cannot write to stdout", "/dev/full");
  expect_refusal({"dump", healthy_}, "cannot write to stdout", "/dev/full");
}

}  // namespace
}  // namespace rdmatrace::test
