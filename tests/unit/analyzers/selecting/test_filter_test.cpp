// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/test_filter.h"
#include "tests/unit/support/night.h"

namespace rdmatrace::test {
namespace {

void study_all(TestFilter& filter, const Events& events) {
  for (const OwnedEvent& event : events) filter.study(event.view());
  filter.end_study();
}

Time last_time(const Night& night) { return night.events().back().view().time(); }

TEST(TestFilter, PicksItsOwnRunsAmongMany) {
  Night night;
  std::vector<Time> times;
  for (int run = 0; run < 3000; ++run) {
    night.run(run % 3 == 0 ? "nvme/001" : "nvme/002", "nodev", "complaint");
    times.push_back(last_time(night));
  }
  TestFilter filter("nvme/001");
  study_all(filter, night.events());
  for (size_t run = 0; run < times.size(); ++run) {
    ASSERT_EQ(filter.covers(times[run], times[run]), run % 3 == 0) << run;
    ASSERT_FALSE(filter.covers(times[run] + 1s, times[run] + 2s)) << run;
  }
  EXPECT_TRUE(filter.covers(times[1], times[4]));
  size_t selected = 0;
  for (const OwnedEvent& event : night.events()) selected += filter.selects(event.view()) ? 1 : 0;
  EXPECT_EQ(selected, 3000U) << "a marker, a line and a result of each third run";
}

TEST(TestFilter, ACallKeepsItsTestGoingUntilItIsOver) {
  for (const std::string_view ending : {"return", "missed return", "none"}) {
    SCOPED_TRACE(ending);
    Night night;
    night.start("nvme/001");
    night.enter(Hook::drain_qp);
    night.finish("nodev", "fail");
    night.run("nvme/001", "nodev", "");
    night.run("nvme/002", "nodev", "");
    const Time during = last_time(night);
    if (ending == "return") night.leave();
    if (ending == "missed return") night.miss_return();
    night.run("nvme/002", "nodev", "");
    const Time after = last_time(night);
    night.end();
    TestFilter filter("nvme/001");
    study_all(filter, night.events());
    EXPECT_TRUE(filter.covers(during, during));
    EXPECT_EQ(filter.covers(after, after), ending == "none");
    for (const OwnedEvent& event : night.events()) {
      const bool selected = filter.selects(event.view());
      EXPECT_TRUE(selected || event.view().hook() != Hook::drain_qp);
    }
  }
}

}  // namespace
}  // namespace rdmatrace::test
