// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(Mlx5InALog, ADumpedCqeIsDecoded) {
  const std::string row = "00000030: 00 00 00 00 00 00 88 13 08 00 02 5c 1a 3e 44 d2\n";
  for (const std::string& lines :
       {"infiniband mlx5_1: dump_cqe:272:(pid 1180): dump error cqe\n" + row,
        "infiniband mlx5_1: dump_cqe:277:(pid 0): WC error: 10, Message: remote access error\n"
        "cqe_dump: " +
            row}) {
    const Report report = report_on(lines);
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].title,
              "RDMA_WRITE failed with REM_ACCESS_ERR on QP 604 on mlx5_1");
    EXPECT_EQ(report.findings[0].facts["vendor_err"], "0x88");
  }
  EXPECT_EQ(kinds_of(report_on("nvme nvme0: creating 2 I/O queues.\n" + row).findings), Strings{});
}

TEST(Mlx5, AFailedCompletionsOpcodeIsNotBelieved) {
  Story story = on_mlx5();
  const NvmeHost host = story.nvme_host(0, 1);
  story.completion(host.qps[1], kernel::kRetriesExceeded, {.side = RT_SIDE_RECV});
  EXPECT_TRUE(only_finding(story, "completion-error").title.starts_with("a request failed"));
}

TEST(Mlx5, AConsumersLogClearsASkippedPoll) {
  for (const bool logs : {true, false}) {
    Story story = on_mlx5();
    story.nvme_host(0, 1);
    if (!logs) story.qp(0x100, 7, {.owner = "rds_rdma", .flags = RT_EXISTING});
    story.wait(1s);
    story.loss(RT_LOSS_RECURSION, Hook::op_poll_cq);
    EXPECT_EQ(verdict(story, "completion-error") == "clean", logs);
    story.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
    EXPECT_NE(verdict(story, "completion-error"), "clean");
  }
}

}  // namespace
}  // namespace rdmatrace::test
