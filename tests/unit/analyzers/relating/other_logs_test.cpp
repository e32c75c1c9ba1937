// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

TEST(LogClocks, TheOtherMachinesLogGivesOneFinding) {
  const Report reset = report_on("target:\n" + kExpiry + "host:\n" + kLongReset);
  ASSERT_EQ(kinds_of(reset.findings), Strings({"slow-teardown"}));
  EXPECT_TRUE(
      any_has(reset.findings[0].consequences, "probably, in a (log 1): the target dropped"));
  EXPECT_EQ(kinds_of(report_on(kExpiry).findings), Strings({"command-timeout"}));

  const std::string both = dmesg_of("mr-pool-failure.target");
  const auto side = [&](bool host) {
    return only_lines(both, [&](auto line) { return contains(line, "nvme nvme0") == host; });
  };
  EXPECT_EQ(kinds_of(report_on(side(true)).findings), Strings({"connect-failed"}));
  const Report pool = report_of({side(true), side(false)});
  ASSERT_EQ(kinds_of(pool.findings), Strings({"mr-pool-failure"}));
  EXPECT_TRUE(any_has(pool.findings[0].consequences, "probably, in a: nvme0 could not connect"));
}

}  // namespace
}  // namespace rdmatrace::test
