// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/preflight.h"
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderPreflight, EachObstacleIsNamedWithItsRemedy) {
  const Folder root;
  const auto verdict = [&] { return error_of([&] { check_kernel(root.path()); }); };
  EXPECT_TRUE(contains(verdict(), "CONFIG_DEBUG_INFO_BTF=y"));
  root.write("sys/kernel/btf/vmlinux", "types");
  EXPECT_EQ(verdict(), "");
  root.write("sys/kernel/security/lockdown", "none integrity [confidentiality]\n");
  EXPECT_TRUE(contains(verdict(), "lockdown=integrity"));
  root.write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
  EXPECT_EQ(verdict(), "");
  for (const std::string path :
       {"proc/sys/kernel/ftrace_enabled", "sys/kernel/debug/kprobes/enabled"}) {
    root.write(path, "0\n");
    EXPECT_TRUE(verdict().ends_with("echo 1 > /" + path)) << verdict();
    root.write(path, "1\n");
    EXPECT_EQ(verdict(), "");
  }
}

}  // namespace
}  // namespace rdmatrace::test
