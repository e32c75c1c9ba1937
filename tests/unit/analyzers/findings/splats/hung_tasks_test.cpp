// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The logs are made up.
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

std::string hung(const std::string& task, const std::string& rest) {
  return "INFO: task " + task + " blocked for more than 122 seconds.\n" + rest +
         " ret_from_fork+0x1/0x2\n";
}

const std::string kWorker =
    hung("kworker/6:2:418",
         "Workqueue: infiniband ib_cache_event_task [ib_core]\nCall Trace:\n schedule+0x1/0x2\n"
         " __mutex_lock+0x1/0x2\n ib_get_eth_speed+0x1/0x2 [ib_core]\n");
const std::string kFlush =
    "Call Trace:\n schedule+0x1/0x2\n __flush_workqueue+0x1/0x2\n ib_cache_cleanup_one+0x1/0x2 "
    "[ib_core]\n";

TEST(HungTasks, TwoThatWaitForEachOtherAreOneDeadlock) {
  const std::string log =
      stamped(kWorker + hung("lldpad:1290", kFlush + " rtnetlink_rcv_msg+0x1/0x2\n"));
  expect_in_log(log, "stuck-call", "waits for the rtnl lock, which lldpad:1290 holds");
  // Baselines know either.
  EXPECT_TRUE(
      report_on(log).findings.at(0).stands_for.contains({"stuck-call", "ib_cache_cleanup_one"}));
}

TEST(HungTasks, WithoutTheLockThereIsNoCircle) {
  const std::string log = stamped(kWorker + hung("rmmod:1290", kFlush));
  EXPECT_EQ(report_on(log).findings.size(), 2U);
  EXPECT_FALSE(contains(prose_on(log), "deadlock"));
}

TEST(HungTasks, TheModuleTellsAndNotTheName) {
  expect_in_log(stamped(hung("a:1", " schedule+0x1/0x2\n odd_name+0x1/0x2 [qedr]\n")), "stuck-call",
                "odd_name has not returned");
}

TEST(HungTasks, AModuleOfAllTransportsCountsOnlyBesideRdma) {
  const std::string task =
      hung("iscsi_np:1", " schedule+0x1/0x2\n iscsit_stop_session+0x1/0x2 [iscsi_target_mod]\n");
  EXPECT_TRUE(report_on(stamped(task)).findings.empty());
  EXPECT_TRUE(contains(prose_on(stamped(task)),
                       "Hung, with no RDMA code on the stack: iscsi_np in iscsit_stop_session."));
  EXPECT_EQ(
      kinds_of(
          report_on(stamped("isert: isert_allocate_cmd: Unable to allocate a\n" + task)).findings),
      Strings({"stuck-call"}));
}

TEST(HungTasks, AStackFromProcOrSysrqHasNoAge) {
  expect_in_log(
      "# cat /proc/5/stack\n[<0>] __ib_drain_sq+0x1/0x2 [ib_core]\n[<0>] ib_drain_qp+0x1/0x2 "
      "[ib_core]\n"
      "[<0>] nvme_do_delete_ctrl+0x1/0x2 [nvme_core]\n",
      "stuck-call", "For how long is not known.");
  const auto task = [](const std::string& state) {
    return stamped("task:a state:" + state + " stack:0 pid:5 tgid:5 ppid:1 flags:0x0\n" + kFlush);
  };
  expect_in_log(task("D"), "stuck-call", "a:5 waits in ib_cache_cleanup_one");
  EXPECT_TRUE(report_on(task("S")).findings.empty());
}

TEST(HungTasks, ADestroyThatIbCmComplainsOf) {
  expect_in_log(
      "cm_destroy_id_wait_timeout: cm_id=000000002b7e51c0 timed out. state 11 -> 0, refcnt=1",
      "stuck-call", "a MAD whose send never completes");
}

}  // namespace
}  // namespace rdmatrace::test
