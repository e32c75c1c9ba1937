// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

constexpr uint32_t kCreateQpCommand = 0x500;
constexpr uint32_t kAccessRegister = 0x805;
constexpr int kRefusedByFirmware = -121;
const std::string kCardLine = "mlx5_core 0000:03:00.0: ";

TEST(AdapterFailure, ADeathTakesTheTimeoutsOfItsOwnDeviceOnly) {
  Story story = on_mlx5();
  story.device("rxe0", true, 0, 0xe000);
  const NvmeHost on_card = story.nvme_host(0, 1);
  const NvmeHost beside = story.nvme_host(1, 1, 0xe000);
  story.log(kCardLine + "poll_health:800:(pid 0): Fatal error 5 detected");
  story.async_event(kernel::kDeviceFatal);
  story.wait(30s);
  story.nvme_timeout(on_card, 1);
  story.nvme_timeout(beside, 1);
  const Report report = analyze(story);
  ASSERT_EQ(kinds_of(report.findings), Strings({"adapter-failure", "command-timeout"}));
  EXPECT_TRUE(any_has(report.findings[0].consequences, "nvme0"));
  EXPECT_TRUE(contains(report.findings[1].title, "nvme1"));
  EXPECT_EQ(report.findings[0].kinds(),
            std::set<std::string>({"adapter-failure", "command-timeout"}));
}

TEST(AdapterFailure, ARefusalThatTheDriverExpectsIsNone) {
  Story story = on_mlx5();
  story.enter(Hook::module_init);
  story.send_command(kAccessRegister);
  story.answer(kRefusedByFirmware, 3);
  story.leave();
  story.send_command(kCreateQpCommand, true);
  story.answer(kRefusedByFirmware, 3);
  EXPECT_EQ(verdict(story, "adapter-failure"), "clean");
  EXPECT_TRUE(contains(verdict(story, "bad-qp-transition"), "past the RDMA core"));
}

TEST(AdapterFailure, ARefusalAndItsLineAreOneFinding) {
  Story story = on_mlx5();
  story.enter(Hook::create_qp);
  story.send_command(kCreateQpCommand);
  story.answer(kRefusedByFirmware, 0xf);
  story.log(kCardLine +
            "mlx5_cmd_out_err:808:(pid 100): CREATE_QP(0x500) op_mod(0x0) failed, "
            "status no resources(0xf), syndrome (0x12ab), err(-11)");
  story.leave(-11);
  const Finding finding = only_finding(story, "adapter-failure");
  EXPECT_EQ(finding.count, 1U);
  EXPECT_EQ(finding.facts["firmware_command"]["meaning"], "no resources");
}

TEST(AdapterFailure, TheRecordersOwnCommandsAreNoFinding) {
  for (const bool ours : {false, true}) {
    Story story = on_mlx5();
    Builder<event::Setting> reader;
    story.add(reader.set(&event::Setting::scope, "recorder")
                  .set(&event::Setting::key, "reader")
                  .set(&event::Setting::value, ours ? "100" : "101"));
    story.send_command(0x773);
    story.wait(65s);
    story.log(kCardLine +
              "wait_func:1181:(pid 100): QUERY_Q_COUNTER(0x773) timeout. Will cause a "
              "leak of a command resource");
    story.answer(kernel::kEtimedout);
    EXPECT_EQ(verdict(story, "adapter-failure"), ours ? "clean" : "found");
  }
}

TEST(AdapterFailure, ADriverWhoseCommandsAreUnseenIsNotChecked) {
  Story story;
  story.adapter("cxgb4_0", "cxgb4");
  EXPECT_EQ(verdict(story, "adapter-failure"), "clean");
  story.nvme_host(0, 1);
  EXPECT_EQ(verdict(story, "adapter-failure"), "the firmware commands of cxgb4_0 are not traced");
}

TEST(AdapterFailure, ADriversOwnObjectsAreJudgedAtItsUnload) {
  for (const bool freed : {true, false}) {
    Story story = on_mlx5();
    story.qp(0x100, 5, {.owner = "mlx5_ib"});
    Builder<event::Gone> gone;
    gone->kind = RT_OBJECT_DEVICE;
    gone->object = Story::kDevice;
    story.add(gone);
    if (freed) story.destroy_qp(0x100);
    Builder<event::Module> module;
    std::string_view("mlx5_ib").copy(module->name, sizeof(module->name));
    module->change = RT_MODULE_UNLOADED;
    story.add(module);
    EXPECT_EQ(verdict(story, "resource-leak"), freed ? "clean" : "found");
  }
}

TEST(AdapterFailureInALog, EachDriversWordings) {
  expect_in_log(kCardLine +
                    "wait_func:1155:(pid 64): 2ERR_QP(0x507) timeout. Will cause a leak of "
                    "a command resource",
                "adapter-failure", "did not answer 2ERR_QP");
  expect_in_log(kCardLine + "poll_health:819:(pid 0): Fatal error 1 detected\n" + kCardLine +
                    "print_health_info:423:(pid 0): PCI slot is unavailable\n"
                    "nvme nvme0: I/O 2 QID 1 timeout",
                "adapter-failure", "timed out on nvme0");
  expect_in_log(
      "bnxt_en 0000:63:00.1: QPLIB: cmdq[0x2c6]=0x15 status 0x5\n"
      "nvme nvme1: rdma connection establishment failed (-14)",
      "adapter-failure", "refused CREATE_AH");
  expect_in_log(
      "infiniband irdma0: [Create QP Cmd Error][op_code=12] status=-5 waiting=1 "
      "completion_err=1 maj=0xffff min=0x8029",
      "adapter-failure", "refused QP_CREATE");
  expect_in_log(
      "iw_cxgb4: c4iw_wait_for_reply - Device 0000:04:00.4 not responding (disabling "
      "device) - tid 3 qpid 1026",
      "adapter-failure", "0000:04:00.4 has died");
}

TEST(AdapterFailureInALog, ARefusalInAPoolIsThePoolsCause) {
  const Report report =
      report_on("[ 1.800000] nvme nvme3: creating 16 I/O queues.\n[ 1.850000] " + kCardLine +
                "mlx5_cmd_out_err:808:(pid 77): CREATE_MKEY(0x200) op_mod(0x0) failed, status bad "
                "parameter(0x3), syndrome (0x81c2d7aa), err(-22)\n"
                "[ 1.850100] nvme nvme3: failed to initialize PI MR pool sized 128 for QID 1\n");
  ASSERT_EQ(kinds_of(report.findings), Strings{"mr-pool-failure"});
  EXPECT_EQ(report.findings[0].facts["cause"], "parameter");
  EXPECT_EQ(report.findings[0].facts["firmware_command"]["syndrome"], "0x81c2d7aa");
}

TEST(AdapterFailureInALog, ARefusedModifyIsABadTransition) {
  const Report report =
      report_on("[ 1.850000] " + kCardLine +
                "mlx5_cmd_out_err:815:(pid 431): RTR2RTS_QP(0x504) op_mod(0x0) failed, status bad "
                "parameter(0x3), syndrome (0x12ab), err(-22)\n"
                "[ 1.910000] nvme nvme0: rdma connection establishment failed (-104)\n");
  ASSERT_EQ(kinds_of(report.findings), Strings{"bad-qp-transition"});
  EXPECT_EQ(report.findings[0].facts["firmware_command"]["command"], "RTR2RTS_QP");
}

}  // namespace
}  // namespace rdmatrace::test
