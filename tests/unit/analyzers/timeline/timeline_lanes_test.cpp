// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/timeline/timeline_lanes.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(TimelineLimits, QpsTakeTurnsInLanesButNeverShareOneWhileOthersAreFree) {
  TimelineLanes lanes;
  const auto make = [](Time born) {
    auto qp = std::make_shared<Qp>();
    qp->born = born;
    return qp;
  };
  const QpPtr lasting = make(0s);
  const uint32_t taken = lanes.of_qp(lasting);
  for (int i = 1; i < 1200; ++i) {
    const QpPtr brief = make(i * 1s);
    ASSERT_NE(lanes.of_qp(brief), taken);
    lanes.release(brief, i * 1s + 1ms);
  }
  EXPECT_EQ(lanes.of_qp(lasting), taken);
  EXPECT_EQ(lanes.all().size(), 24U);
}

}  // namespace
}  // namespace rdmatrace::test
