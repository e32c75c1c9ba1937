// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <sys/wait.h>

#include <filesystem>

#include "base/child.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

class LoaderChild : public testing::Test {
 protected:
  ~LoaderChild() override { pthread_sigmask(SIG_SETMASK, &signals_.original_mask(), nullptr); }

  static std::optional<int> status_at_end(Child& child) {
    siginfo_t info{};
    waitid(P_PID, child.pid(), &info, WEXITED | WNOWAIT);
    return child.status();
  }

  std::optional<int> run(const Strings& command, int start_error = 0) {
    Child child(command, signals_, false);
    EXPECT_EQ(child.start_error(), start_error);
    return status_at_end(child);
  }

  Signals signals_;
};

TEST_F(LoaderChild, StatusesAreThoseOfAShell) {
  const Folder folder;
  EXPECT_EQ(run({"true"}), 0);
  EXPECT_EQ(run({"sh", "-c", "exit 7"}), 7);
  EXPECT_EQ(run({folder.path() / "missing"}, ENOENT), 127);
  const std::string script = folder.write("script", "exit 3\n");
  EXPECT_EQ(run({script}, EACCES), 126);
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  EXPECT_EQ(run({script}), 3);
}

TEST_F(LoaderChild, SignalsThatTheRecorderBlocksReachTheCommand) {
  Child child({"sleep", "60"}, signals_, false);
  EXPECT_EQ(child.status(), std::nullopt);
  child.signal(SIGTERM);
  EXPECT_EQ(status_at_end(child), 128 + SIGTERM);
}

}  // namespace
}  // namespace rdmatrace::test
