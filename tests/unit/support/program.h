// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the built program. `record` loads BPF, so it is run only in the guests of tests/vm.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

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

}  // namespace rdmatrace::test
