// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/probe_switches.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderSwitches, NoTimeOffGoesUnnoticed) {
  for (const char* path : {"proc/sys/kernel/ftrace_enabled", "sys/kernel/debug/kprobes/enabled"}) {
    const Folder root;
    root.write(path, "1\n");
    ProbeSwitches switches(root.path());
    switches.watch();
    EXPECT_FALSE(switches.may_have_been_off());
    root.write(path, "0\n");
    root.write(path, "1\n");
    EXPECT_TRUE(switches.may_have_been_off());
    EXPECT_FALSE(switches.may_have_been_off());
    root.write(path, "0\n");
    EXPECT_TRUE(switches.may_have_been_off());
    EXPECT_TRUE(switches.may_have_been_off());
    root.write(path, "1\n");
    EXPECT_TRUE(switches.may_have_been_off());
    EXPECT_FALSE(switches.may_have_been_off());
  }
}

}  // namespace
}  // namespace rdmatrace::test
