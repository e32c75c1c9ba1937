// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Lines that follow the kernel's sources, and that no guest has printed.
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(ProtocolWordings, EachLineIsNamedAsItsModules) {
  expect_in_log(
      "RDS/IB: send completion on <::ffff:10.0.0.1,::ffff:10.0.0.2,0> had status 12 (transport "
      "retry counter exceeded), vendor err 0x81, disconnecting and reconnecting",
      "completion-error", "rds_rdma (RDS)");
  expect_in_log("smc: SMC-R lg 00000100 net 1 LLC protocol violation: llc_type 9",
                "unexplained-error", "smc (SMC-R)");
  expect_in_log("ib0: failed send event (status=4, wrid=12 vend_err 0x53)", "completion-error",
                "on ib_ipoib");
  expect_in_log("rtrs_client L1385: Failed to alloc clt_path->max_pages_per_mr 33: -ENOMEM",
                "mr-pool-failure", "rtrs_client (RTRS client)");
  expect_in_log("ksmbd: smb_direct: Send error. status='remote access error (10)', opcode=0",
                "completion-error", "on ksmbd");
  expect_in_log("nfs: server filer not responding, still trying", "command-timeout", "nfs:filer");
  expect_in_log(
      " connection3:0: ping timeout of 5 secs expired, recv timeout 5, last rx 1, last ping 2, now "
      "3",
      "command-timeout", "NOP-Out timed out on session3");
}

TEST(ProtocolWordings, AFailedConnectNamesItsOwnSide) {
  expect_in_log("nvme nvme0: Connect command failed, errno: -18", "connect-failed",
                "CPUs that are offline");
  const std::string tcp =
      "nvme nvme4: queue 6: timeout request 0x0 type 4\n"
      "nvme nvme4: Connect command failed, error wo/DNR bit: 881";
  expect_in_log(tcp, "connect-failed",
                "This is TCP, and not RDMA. Cause: the Connect command got no answer");
  EXPECT_FALSE(contains(prose_on("nvme nvme4: Connect command failed, error wo/DNR bit: 386"),
                        "RDMA connected"));
  expect_in_log("nvme nvme1: rdma connection establishment failed (-14)", "connect-failed",
                "the peer has no part in it");
  expect_in_log(
      "isert: isert_create_qp: rdma_create_qp failed for cma_id -12\n"
      "isert: isert_cma_handler: failed handle connect request -12",
      "connect-failed", "a smaller sg_tablesize");
  EXPECT_EQ(report_on("nvme nvme2: rdma connection establishment failed (-512)").recovered.size(),
            1U);
}

TEST(ProtocolWordings, ASlowSetUpOutlastsTheKeepAlive) {
  const auto log = [](const std::string& second) {
    return "[ 644.0] nvme nvme1: creating 96 I/O queues.\n[ " + second +
           ".0] nvme nvme1: mapped 96/0/0 default/read/poll queues.\n[ " + second +
           ".1] nvme nvme1: Connect Invalid Data Parameter, cntlid: 3\n";
  };
  expect_in_log(
      "target:\n[ 9.0] nvmet: ctrl 3 keep-alive timer (5 seconds) expired!\nhost:\n" + log("655"),
      "connect-failed", "creating 96 I/O queues took 11.1 s");
  EXPECT_FALSE(contains(prose_on(log("645")), "keep-alive"));
}

TEST(ProtocolWordings, PostsThatFailWhileAPortIsAwayAreRecovered) {
  const std::string before =
      "nvmet_rdma: post_recv cmd failed\nnvme nvme2: starting error recovery\n";
  const std::string after =
      "nvme nvme2: Reconnecting in 1 seconds...\nnvme nvme2: Successfully reconnected (1 "
      "attempts)\n";
  EXPECT_TRUE(report_on(before + "nvmet_rdma: enabling port 0 (192.0.2.9:4420)\n" + after)
                  .findings.empty());
  EXPECT_FALSE(report_on(before + after).findings.empty());
}

TEST(ProtocolWordings, AKeyThatDoesNotMatchTakesTheCompletionsUnderIt) {
  expect_in_log(
      "rdma_rxe: rxe_invalidate_mr: rkey (0x31a07) doesn't match mr->rkey (0x0)\n"
      "rtrs_client L351: <a>: Failed IB_WR_LOCAL_INV: local QP operation error\n"
      "rtrs_client L612: <a>: RDMA failed: remote access error",
      "stale-rkey", "registered without remote rights");
  expect_in_log("rdma_rxe: rxe_invalidate_mr: rkey (0x7b2) doesn't match mr->ibmr.rkey (0x7b3)",
                "stale-rkey", "1 registration apart");
  // As when a skipped probe has missed the completion.
  expect_in_log("nvme nvme0: MEMREG for CQE 0x1 failed with status local QP operation error (2)",
                "completion-error", "the device refused the key");
}

TEST(ProtocolWordings, AHardwareLineIsTheCauseOfWhatFollows) {
  const std::string completion =
      "nvme nvme2: RECV for CQE 0x1 failed with status local protection error (4)";
  const std::string iommu =
      "DMAR: [DMA Write NO_PASID] Request device [21:00.0] fault addr 0x7be41000 [fault reason "
      "0x05] x\n";
  expect_in_log(stamped(iommu + completion), "adapter-failure",
                "the IOMMU refused a DMA of 21:00.0 at 0x7be41000");
  EXPECT_TRUE(report_on(stamped(iommu)).findings.empty());
  expect_in_log(stamped("mlx5_core 0000:5e:00.1: wait_func:1:(pid 64): 2ERR_QP(0x507) timeout. "
                        "Will cause a leak of a command resource\n"
                        "------------[ cut here ]------------\nfailed to drain send queue: -110\n"
                        "WARNING: CPU: 5 PID: 64 at a.c:1 __ib_drain_sq+0x1/0x2 [ib_core]"),
                "adapter-failure", "- WARNING in __ib_drain_sq: failed to drain send queue: -110");
  expect_in_log(stamped("mlx5_core 0000:17:00.1: f:1:(pid 9): SET_ROCE_ADDRESS(0x761) op_mod(0x0) "
                        "failed, status bad parameter(0x3), syndrome (0x2d), err(-22)\n"
                        "__ib_cache_gid_add: unable to add gid fe80::1 error=-22"),
                "adapter-failure", "RoCE will not work");
}

}  // namespace
}  // namespace rdmatrace::test
