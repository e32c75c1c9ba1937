// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(CompletionErrors, ExhaustedRetriesNameThePeersQpAndItsState) {
  Story story = on_rxe();
  story.qp(0x100, 17, {.owner = "rping", .pid = 40});
  story.qp(0x200, 18, {.owner = "rping", .pid = 41});
  story.connect({"10.0.0.1", 40000, 0x100}, {"10.0.0.2", 7174, 0x200});
  story.completion(0x100);
  EXPECT_EQ(verdict(story, "completion-error"), "clean");

  story.completion(0x200, kernel::kFlush);
  story.completion(0x100, kernel::kRetriesExceeded);
  const Finding finding = only_finding(story, "completion-error");
  EXPECT_EQ(facts(finding, "status qp_num owner pid"), R"("RETRY_EXC_ERR" 17 "rping" 40)");
  EXPECT_TRUE(contains(text_finding(finding, false), "The peer's QP 18 was in ERR."));
}

TEST(CompletionErrors, OneThatFollowsADisconnectIsRecovered) {
  Story story = on_rxe();
  story.qp(0x100, 17, {.owner = "ib_iser"});
  const CmEnd here{"fe80::1", 40000, 0x100};
  const CmEnd there{.ip = "fe80::2", .port = 3260, .qp_num = 99};
  story.connect(here, there);
  story.disconnect(there, here);
  story.completion(0x100, kernel::kRetriesExceeded);
  story.destroy_qp(0x100);
  const Report report = analyze(story);
  EXPECT_EQ(kinds_of(report.findings), Strings{});
  EXPECT_EQ(kinds_of(report.recovered), Strings{"completion-error"});
}

TEST(CompletionErrorInALog, WordingsThatNoSampleHas) {
  expect_in_log(
      "nvme nvme1: MEMREG for CQE 0x0000000012ab failed with status memory management operation "
      "error (6)",
      "completion-error", "MW_BIND_ERR");
  expect_in_log("nvmet_rdma: RDMA WRITE for CQE failed with status remote access error (10).",
                "completion-error", "REM_ACCESS_ERR");
  expect_in_log(
      "scsi host4: ib_srp: failed FAST REG status local protection error (4) for CQE 00000000ab",
      "completion-error", "LOC_PROT_ERR");
  expect_in_log("iser: iser_err_comp: command failure: local length error (1) vend_err 0x68",
                "completion-error", "LOC_LEN_ERR");
  expect_in_log(
      "isert: isert_print_wc: rdma read failure: transport retry counter exceeded (12) vend_err "
      "81",
      "completion-error", "RETRY_EXC_ERR");
  expect_in_log(
      "infiniband mlx5_0: dump_cqe:277:(pid 0): WC error: 4, Message: local protection error",
      "completion-error", "on mlx5_0");
  expect_in_log("siw: got TERMINATE. layer 1, type 1, code 1", "completion-error", "out of bounds");
}

TEST(CompletionErrors, AQpOfTheSameNumberIsNotThePeer) {
  Story story = on_rxe();
  story.device("rxe1", true, 0, 0xd100);
  story.qp(0x100, 17, {.owner = "verbs", .pid = 40});
  story.qp(0x200, 17, {.owner = "other", .pid = 41, .device = 0xd100});
  for (const Address qp : {0x100, 0x200}) story.bring_up(qp, 17);
  story.completion(0x100, kernel::kRetriesExceeded);
  EXPECT_FALSE(contains(text_finding(only_finding(story, "completion-error"), false), "was in"));
  story.completion(0x200, kernel::kLocalProtection);
  EXPECT_EQ(analyze(story).findings.size(), 2U);
}

}  // namespace
}  // namespace rdmatrace::test
