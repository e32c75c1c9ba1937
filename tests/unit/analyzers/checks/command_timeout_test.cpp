// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(CommandTimeouts, TheControllerQueueAndQpAreNamed) {
  Story story = on_rxe();
  story.nvme_host(0, 1);
  const NvmeHost host = story.nvme_host(1, 2);
  story.post(host.qps[2]);
  story.completion(host.qps[2]);
  story.wait(30s);
  story.tick();
  EXPECT_EQ(kinds_of(analyze(story).findings), Strings{});

  story.nvme_timeout(host, 2);
  EXPECT_EQ(facts(only_finding(story, "command-timeout"), "controller queue qp_num verdict"),
            R"("nvme1" 2 202 "sent-no-reply")");
}

TEST(CommandTimeoutInALog, WordingsThatNoSampleHas) {
  expect_in_log(
      "nvme nvme0: I/O 7 QID 3 timeout\nnvme0n1: Read(0x2) @ LBA 8, 8 blocks, I/O Error (sct 0x3 "
      "/ sc 0x71)",
      "command-timeout", "Read failed with NVMe status 881");
}

}  // namespace
}  // namespace rdmatrace::test
