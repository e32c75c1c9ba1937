// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Lines that follow the kernel's sources, and that no guest has printed.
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

}  // namespace
}  // namespace rdmatrace::test
