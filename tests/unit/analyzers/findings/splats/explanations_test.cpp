// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The splats are made up, in the kernel's formats, unless they come from logs/samples.
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"

namespace rdmatrace::test {
namespace {

const std::string kStack =
    "Call Trace:\n <TASK>\n mutex_lock+0x1/0x2\n siw_cep_put+0x1/0x2 [siw]\n"
    " siw_reject+0x1/0x2 [siw]\n ret_from_fork+0x1/0x2\n </TASK>\n";

// With stamps, without, and as a mailer wraps and quotes it.
void expect_splat(const std::string& lines, std::string_view part) {
  expect_in_log(stamped(lines), "kernel-oops", part);
  expect_in_log(lines, "kernel-oops", part);
  expect_in_log(
      each_line(wrapped(stamped(lines), 72), [](const std::string& line) { return "> " + line; }),
      "kernel-oops", part);
}

TEST(SplatCrash, ANullPointerOnEachArchitecture) {
  const std::string cause = "Cause: rxe_post_send read offset 0x28 through a NULL pointer.";
  expect_splat(
      "BUG: kernel NULL pointer dereference, address: 0000000000000028\n"
      "#PF: supervisor read access in kernel mode\nOops: Oops: 0000 [#1] SMP\n"
      "RIP: 0010:rxe_post_send+0x1/0x2 [rdma_rxe]\n" +
          kStack,
      cause);
  expect_splat(
      "BUG: Kernel NULL pointer dereference on read at 0x00000028\n"
      "Oops: Kernel access of bad area, sig: 11 [#1]\n"
      "NIP [c008000001234567] rxe_post_send+0x1/0x2 [rdma_rxe]\nCall Trace:\n"
      "[c000000012345678] [c008000001234567] ib_x+0x1/0x2 [ib_core] (unreliable)\n"
      "[c000000012345678] [c008000001234567] siw_y+0x1/0x2 [siw]\n",
      cause);
  expect_splat(
      "Unable to handle kernel NULL pointer dereference at virtual address 0000000000000028\n"
      "Internal error: Oops: 0000000096000004 [#1] SMP\npc : rxe_post_send+0x1/0x2 [rdma_rxe]\n"
      "lr : ib_x+0x1/0x2 [ib_core]\nCall trace:\n rxe_post_send+0x1/0x2 [rdma_rxe] (P)\n",
      "rxe_post_send accessed offset 0x28 through a NULL pointer.");
}

TEST(SplatCrash, TheValueOfAnAddressTells) {
  const auto fault = [](const std::string& address) {
    return "Oops: general protection fault, probably for non-canonical address " + address +
           ": 0000 [#1] SMP\n";
  };
  expect_splat(fault("0xdead000000000108") + kStack, "a list entry that had been deleted");
  expect_splat(fault("0x6b6b6b6b6b6b6b83") + kStack, "use of POISON_FREE in siw_cep_put");
  expect_splat(fault("0xdffffc0000000005") +
                   "KASAN: null-ptr-deref in range [0x0000000000000028-0x000000000000002f]\n" +
                   kStack,
               "mutex_lock, called by siw_cep_put, accessed offset 0x28");
  expect_splat("BUG: unable to handle page fault for address: fffffffffffffff4\n" + kStack,
               "used -12 as an address");
  EXPECT_FALSE(contains(prose_on(fault("0x123456789abcdef0") + kStack), "ause: "));
}

TEST(SplatSanitizer, WhoUsedWhoMadeAndWhoFreed) {
  expect_splat(
      "BUG: KFENCE: use-after-free read in siw_cep_put+0x1/0x2 [siw]\n"
      "Use-after-free read at 0x00000000c0ffee00 (in kfence-#7):\n siw_cep_put+0x1/0x2 [siw]\n"
      "kfence-#7: 0x00000000c0ffee00-0x00000000c0ffee1f, size=32, cache=kmalloc-32\n"
      "allocated by task 4 on cpu 0 at 1.0s:\n siw_cep_alloc+0x1/0x2 [siw]\n"
      "freed by task 5 on cpu 0 at 2.0s:\n kfree+0x1/0x2\n iw_cm_reject+0x1/0x2 [iw_cm]\n",
      "siw_cep_put used an object of 32 bytes that siw_cep_alloc had made, after iw_cm_reject had "
      "freed it.");
  expect_splat(
      "BUG: KASAN: slab-out-of-bounds in memcpy+0x1/0x2\n"
      "Write of size 8 at addr ffff888100000048 by task a/1\n" +
          kStack +
          "The buggy address belongs to the object at ffff888100000000\n"
          " which belongs to the cache kmalloc-64 of size 64\n",
      "siw_cep_put wrote 8 bytes at offset 72, past the end of an object of 64 bytes.");
  expect_splat(
      "BUG: KASAN: slab-out-of-bounds in memcpy+0x1/0x2\nWrite of size 8 at addr ffff888100000048 "
      "by task a/1\n" +
          kStack + "The buggy address belongs to the object at ffff8881000000\n",
      "siw_cep_put wrote 8 bytes outside an object.");
  expect_splat(
      "UBSAN: shift-out-of-bounds in a/b.c:1:2\nshift exponent 64 is too large for int\n" + kStack,
      "at a/b.c:1:2, shift exponent 64 is too large");
  expect_splat(
      "BUG: KCSAN: data-race in a_f / b_f\nwrite to 0xffff888100000000 of 4 bytes by task 1 on cpu "
      "0:\n"
      " irdma_a+0x1/0x2 [irdma]\nread to 0xffff888100000000 of 4 bytes by task 2 on cpu 1:\n"
      " irdma_b+0x1/0x2 [irdma]\n",
      "a write in irdma_a and a read in irdma_b met");
}

TEST(SplatLocking, TheLocksAndTheTwoPaths) {
  expect_splat(
      "WARNING: inconsistent lock state\ninconsistent {SOFTIRQ-ON-W} -> {IN-SOFTIRQ-W} usage.\n"
      "ksoftirqd/1/20 [HC0[0]:SC1[1]:HE0:SE0] takes:\n"
      "ffff888100000000 (&xa->xa_lock#15){+.?.}-{2:2}, at: siw_cep_put+0x1/0x2 [siw]\n"
      "{SOFTIRQ-ON-W} state was registered at:\n lock_acquire+0x1/0x2\n siw_add+0x1/0x2 [siw]\n" +
          kStack,
      "siw_cep_put takes xa->xa_lock within softirqs, and siw_add takes it with softirqs enabled.");
  expect_splat(
      "WARNING: possible recursive locking detected\na/1 is trying to acquire lock:\n"
      "ffff888100000000 (&cep->lock){+.+.}-{3:3}, at: siw_cep_put+0x1/0x2 [siw]\n"
      "but task is already holding lock:\n"
      "ffff888100000100 (&cep->lock){+.+.}-{3:3}, at: siw_reject+0x1/0x2 [siw]\n" +
          kStack,
      "holds a lock of that class already, since siw_reject.");
  expect_splat(
      "BUG: sleeping function called from invalid context at a.c:1\n"
      "in_atomic(): 0, irqs_disabled(): 0, non_block: 0, pid: 1, name: a\n"
      "RCU nest depth: 1, expected: 0\n" +
          kStack,
      "siw_cep_put calls mutex_lock, which may sleep, under the RCU read lock.");
}

TEST(SplatStall, ALoopOrALock) {
  expect_splat(
      "rcu: INFO: rcu_sched self-detected stall on CPU\nWorkqueue: ib_mad1 timeout_sends "
      "[ib_core]\n" +
          kStack,
      "timeout_sends kept the CPU");
  expect_splat(
      "watchdog: BUG: soft lockup - CPU#1 stuck for 26s! [a:1]\n"
      "RIP: 0010:native_queued_spin_lock_slowpath+0x1/0x2\n" +
          kStack,
      "siw_cep_put spins on a lock");
}

TEST(SplatWarning, ItsOwnMessageIsKeptOrExplained) {
  const auto warning = [](const std::string& message) {
    return "------------[ cut here ]------------\n" + message +
           "\nWARNING: CPU: 1 PID: 7 at a.c:1 refcount_x+0x1/0x2\n" + kStack;
  };
  expect_splat(warning("something odd"), "WARNING in siw_cep_put: something odd");
  expect_splat(warning("refcount_t: underflow; use-after-free."),
               "one put too many: siw_cep_put (from siw_reject)");
  expect_splat(warning("workqueue: WQ_MEM_RECLAIM xprtiod:a_work [m] is flushing !WQ_MEM_RECLAIM "
                       "ib_addr:b_work [n]"),
               "the workqueue xprtiod waits for ib_addr, which lacks WQ_MEM_RECLAIM");
  expect_splat(
      "list_del corruption, ffff888100000000->next is LIST_POISON1 (dead000000000100)\n"
      "------------[ cut here ]------------\nkernel BUG at lib/list_debug.c:53!\n" +
          kStack,
      "deleted a list entry that had been deleted before");
}

TEST(SplatStory, AdviceNamesTheOwnersAndNeverTheMessenger) {
  const std::string head = "WARNING: CPU: 1 PID: 7 at kernel/workqueue.c:1 __flush_work+0x1/0x2\n";
  expect_splat(
      head + " rdma_addr_cancel+0x1/0x2 [ib_core]\n rpcrdma_xprt_connect+0x1/0x2 [rpcrdma]\n",
      "maintainers of ib_core and rpcrdma, at linux-rdma@vger.kernel.org and "
      "linux-nfs@vger.kernel.org.");
  expect_splat(head + " ext4_sync+0x1/0x2 [ext4]\n", "no frame is RDMA's");
}

TEST(SplatStory, AStackWithoutItsHeadlineCountsIfItIsRdmas) {
  expect_splat(
      "RIP: 0010:rxe_srq_chk_attr+0x1/0x2 [rdma_rxe]\nCall Trace:\n"
      " ib_uverbs_modify_srq+0x1/0x2 [ib_uverbs]\n ib_uverbs_write+0x1/0x2 [ib_uverbs]\n",
      "crash or warning in rxe_srq_chk_attr From the log only. It was reached from the modify_srq "
      "of a process.");
  EXPECT_TRUE(report_on("a+0x1/0x2\nb+0x1/0x2 [ext4]\nc+0x1/0x2\n").findings.empty());
  EXPECT_TRUE(report_on("FAULT_INJECTION: forcing a failure.\n" + kStack).findings.empty());
}

TEST(SplatStory, OneThatIsCutShortOrInterleavedSaysSo) {
  const std::string first = "WARNING: CPU: 1 PID: 7 at a.c:1 siw_a+0x1/0x2 [siw]\n";
  const std::string second = "WARNING: CPU: 0 PID: 8 at a.c:2 siw_b+0x1/0x2 [siw]\n";
  const std::string whole = prose_on(stamped(first + kStack));
  EXPECT_FALSE(contains(whole, "cut short") || contains(whole, "interleaved")) << whole;
  EXPECT_TRUE(report_on(stamped(first + "Call Trace:\n f+0x1/0x2"))
                  .findings.at(0)
                  .facts["cut_short"]
                  .is_true());
  const Report both = report_on(stamped(first + second + kStack));
  ASSERT_EQ(both.findings.size(), 2U);
  for (const Finding& finding : both.findings) EXPECT_TRUE(finding.facts["interleaved"].is_true());
}

TEST(SplatStory, TheSignatureIsTheSameInAnotherBuild) {
  const auto signature = [](const std::string& lines) {
    return report_on(stamped(lines)).findings.at(0).signature;
  };
  EXPECT_EQ(signature("WARNING: CPU: 1 PID: 7 at a.c:10 siw_a.isra.0+0x1/0x2 [siw]"),
            "WARNING in siw_a");
  EXPECT_EQ(signature("WARNING: a.c:99 at siw_a+0x3/0x4 [siw], CPU#2: a/9"), "WARNING in siw_a");
  EXPECT_EQ(signature("BUG: Bad page state in process a  pfn:1234"),
            "BUG Bad page state in process a pfn");
}

TEST(SplatSamples, TheDebugKernelsReportsInAnyForm) {
  for (const auto& [name, kind, part] : std::initializer_list<std::array<const char*, 3>>{
           {"use-after-free.dmesg", "kernel-oops", "that __rdma_create_id had made, after"},
           {"lock-inversion.dmesg", "kernel-oops",
            "but fault_change_state takes session.queue_lock while it holds session.state_lock"},
           {"refcount.dmesg", "kernel-oops", "one put too many: fault_put_session"},
           {"sleep.dmesg", "kernel-oops",
            "under session.list_lock, which fault_sleep_under_lock took"},
           {"null-pointer.dmesg", "kernel-oops", "fault_note_port read offset"},
           {"leak.kmemleak", "resource-leak", "x 192 bytes from fault_forget_buffers"},
           {"deadlock.dmesg", "stuck-call", "waits for the rtnl lock, which"},
       }) {
    const std::string log = log_sample(name);
    expect_in_log(log, kind, part);
    expect_in_log(wrapped(log, 72), kind, part);
    if (log.starts_with('[')) expect_in_log(in_form(log, "{text}"), kind, part);
  }
}

}  // namespace
}  // namespace rdmatrace::test
