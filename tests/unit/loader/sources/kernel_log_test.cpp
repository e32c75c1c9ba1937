// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/kernel_log.h"
#include "cli/recording/profiles.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderLog, ARecordIsUnescapedAndLosesItsPropertiesAndSecrets) {
  const auto event = parse_kmsg_record(
      recording_profiles(),
      "12,345,6789,-,caller=T1;a;b\\x09c \\xzz DHHC-1:00:abc: \\x\n DEVICE=+pci\n");
  ASSERT_TRUE(event);
  const event::Log& log = *event->view().as<event::Log>();
  EXPECT_EQ(log.level, 4);
  EXPECT_EQ(log.facility, 1);
  EXPECT_EQ(log.sequence, 345U);
  EXPECT_EQ(log.log_time_ns, 6789000U);
  EXPECT_EQ(text_of(log, log.text), "a;b\tc \\xzz DHHC-1:... \\x");
  for (const char* record : {"", "6,1,2,-", "6,1;text", "six,1,2,-;text"}) {
    EXPECT_FALSE(parse_kmsg_record(recording_profiles(), record)) << record;
  }
}

}  // namespace
}  // namespace rdmatrace::test
