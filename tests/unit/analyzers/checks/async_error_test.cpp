// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(AsyncError, AFatalEventTakesWhatFollowsOnItsConnection) {
  Story story = on_mlx5();
  const NvmeHost host = story.nvme_host(0, 1);
  story.completion(host.qps[1], kernel::kFlush);
  story.async_event(kernel::kQpFatal, host.qps[1]);
  story.wait(30s);
  story.nvme_timeout(host, 1);
  const Finding finding = only_finding(story, "async-error");
  EXPECT_EQ(facts(finding, "event qp_num"), R"("QP_FATAL" 101)");
  EXPECT_EQ(finding.consequence_kinds, std::set<std::string>{"command-timeout"});
}

TEST(AsyncError, AReleasedKindStillSelectsIt) {
  Story story = on_mlx5();
  const NvmeHost host = story.nvme_host(0, 1);
  story.async_event(kernel::kQpFatal, host.qps[1]);
  story.nvme_timeout(host, 1);
  story.end();
  EXPECT_EQ(kinds_of(analyze(story.events(), {.only = {"command-timeout"}}).findings),
            Strings{"async-error"});
  EXPECT_EQ(kinds_of(analyze(story.events(), {.only = {"cq-overflow"}}).findings), Strings{});
}

TEST(AsyncError, AFlushThatNothingExplainsIsSaid) {
  for (const bool asked : {false, true}) {
    Story story = on_mlx5();
    const NvmeHost host = story.nvme_host(0, 1);
    if (asked) story.modify_qp(host.qps[1], kernel::kErr);
    story.completion(host.qps[1], kernel::kFlush);
    EXPECT_EQ(kinds_of(analyze(story).findings), asked ? Strings{} : Strings{"unexplained-error"});
  }
}

TEST(AsyncError, WithoutTheCoresHookEachConsumerNeedsItsOwn) {
  Story story = on_mlx5(Hook::qp_event);
  story.nvme_host(0, 1);
  EXPECT_EQ(verdict(story, "async-error"), "clean");
  story.qp(0x100, 7, {.owner = "rpcrdma"});
  EXPECT_EQ(verdict(story, "async-error"), "this kernel does not show the QP events of rpcrdma");
}

TEST(AsyncError, OfAnSrq) {
  Story story = on_mlx5();
  story.async_event(kernel::kSrqError, 0x500);
  story.async_event(kernel::kSrqError, 0x500);
  EXPECT_EQ(only_finding(story, "async-error").count, 1U);
}

TEST(AsyncErrorInALog, OnlyErrorsCount) {
  expect_in_log("nvmet_rdma: received IB QP event: QP fatal error (1)", "async-error", "QP_FATAL");
  expect_in_log("mlx5_0/1: QP 34 error: remote access error (0x88 0x0 0x0)", "async-error",
                "QP 34 on mlx5_0");
  EXPECT_EQ(kinds_of(report_on("nvme nvme0: creating 2 I/O queues.\n"
                               "isert: isert_qp_event_callback: communication established (4): "
                               "conn 00000000a1b2c3d4\n")
                         .findings),
            Strings{});
}

}  // namespace
}  // namespace rdmatrace::test
