// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/srp/srp.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/logs.h"

namespace rdmatrace::test {
namespace {

TEST(SrpCodes, OnlyALoginRejectHasAReason) {
  const auto read = [](const std::vector<uint8_t>& data) {
    return srp::protocol().read_reject(data);
  };
  EXPECT_EQ(read({0xc2, 0, 0, 0, 0, 1, 0, 1}), 0x10001U);
  EXPECT_EQ(read({0xc0, 0, 0, 0, 0, 1, 0, 1}), std::nullopt);
  EXPECT_EQ(srp::protocol().explain_reject(0x10001).text, "insufficient resources");
}

TEST(SrpInALog, TimeoutsAndRefusedPosts) {
  expect_in_log("scsi host3: SRP abort called", "command-timeout",
                "a command timed out on scsi host3");
  for (const char* line :
       {"scsi host3: ib_srp: Queueing INV WR for rkey 0x1234 failed (-22)",
        "scsi host3: ib_srp: unable to post response: -22",
        "ib_srpt srpt_queue_response: sending cmd response failed for tag 7 (-22)"})
    expect_in_log(line, "post-failed", "EINVAL");
}

}  // namespace

}  // namespace rdmatrace::test
