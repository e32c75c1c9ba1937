// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "analyzers/model/plugins.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/story.h"

namespace rdmatrace::test {
namespace {

Story logged(const Strings& lines, uint8_t facility = 0) {
  Story story;
  for (const std::string& line : lines) story.log(line, facility);
  return story;
}

TEST(AnalyzersOops, EachWordingIsRecognized) {
  for (const char* line : {
           "WARNING: CPU: 1 PID: 7 at drivers/a.c:10 f+0x1/0x2 [m]",
           "WARNING: drivers/a.c:10 at f+0x1/0x2 [m], CPU#1: kworker/1:0/7",
           "WARNING: possible circular locking dependency detected",
           "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
           "BUG kmalloc-64 (Not tainted): Poison overwritten",
           "watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [a:1]",
           "kernel BUG at mm/slub.c:1!",
           "Oops: general protection fault, probably for non-canonical address 0x1",
           "general protection fault: 0000 [#1] SMP",
           "Unable to handle kernel paging request at virtual address 1",
           "Internal error: Oops: 0000000096000004 [#1] SMP",
           "UBSAN: shift-out-of-bounds in a.c:1:2",
           "Kernel panic - not syncing: Fatal exception",
           "INFO: trying to register non-static key.",
       }) {
    EXPECT_EQ(verdict(logged({line}), "kernel-oops"), "found") << line;
  }
  EXPECT_EQ(verdict(logged({"DEBUG: x", "nvme nvme0: no BUG: here"}), "kernel-oops"), "clean");
  EXPECT_EQ(verdict(logged({"BUG: written by a process"}, 1), "kernel-oops"), "clean");
}

TEST(AnalyzersOops, OneReportIsOneFindingWithItsTestAndOpenCalls) {
  Story story = logged({"run blktests nvme/008 at 2025-01-01 00:00:00"}, 1);
  story.enter(Hook::drain_qp);
  for (const char* line : {"BUG: kernel NULL pointer dereference", "Oops: 0000 [#1]", "Call Trace:",
                           " ? guess+0x1/0x2", " f+0x1/0x2", " g+0x1/0x2", "---[ end trace 0 ]---",
                           "Kernel panic - not syncing: Fatal exception"}) {
    story.log(line);
  }
  const Finding finding = only_finding(story, "kernel-oops");
  EXPECT_EQ(finding.tests, Strings{"nvme/008"});
  EXPECT_EQ(facts(finding, "open_calls"), R"([{"function":"drain_qp","tid":100}])");
  EXPECT_EQ(finding.evidence.size(), 3U);
  EXPECT_EQ(facts(finding, "frames"),
            R"([{"function":"f","offset":1,"module":""},{"function":"g","offset":1,"module":""}])");
  EXPECT_EQ(analyze(logged({"BUG: one", "Call Trace:", "BUG: two"})).findings.size(), 2U);
}

// A thread's name may hold slashes itself.
TEST(AnalyzersOops, AWarningNamesItsThreadInBothWordings) {
  for (const char* line :
       {"WARNING: CPU: 1 PID: 7 at a.c:10 f+0x1/0x2", "WARNING: a.c:10 at f+0x1/0x2, CPU#1: fio/7",
        "WARNING: a.c:10 at f+0x1/0x2, CPU#1: kworker/u8:2/7"}) {
    Message message{.text = line};
    known_wordings().recognize(message);
    EXPECT_EQ(message.value("thread"), "7") << line;
  }
}

TEST(KernelOopsInALog, WordingsThatNoSampleHas) {
  expect_in_log("WARNING: drivers/a.c:1 at f+0x1/0x2 [m], CPU#1: kworker/1:1/51", "kernel-oops",
                "drivers/a.c:1");
}

}  // namespace
}  // namespace rdmatrace::test
