// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "loader/probes/accounting.h"
#include "tests/unit/support/expect.h"
#include "traces/events/names.h"

namespace rdmatrace::test {
namespace {

class LoaderAccount : public testing::Test {
 protected:
  // None of what happened before the start may be reported.
  LoaderAccount() {
    reading_.before = reading_.after = {{50, 50}, 5, 5, 5, 0, 0};
    reading_.profile = {{{55, 5}, {55, 5}}};
    account_.start(reading_, now_);
  }

  std::string settle(bool final = false) {
    std::string said;
    reading_.before = reading_.after;
    account_.settle(reading_, now_ + 1s, final, [&](const OwnedEvent& event) {
      if (const auto* loss = event.view().as<event::Loss>()) {
        EXPECT_EQ(to_hook(loss->probe), Hook::drain_qp);
        since_ = to_time(loss->since_ns);
        said += name_of(Meaning::loss_cause, loss->cause) + "=" + std::to_string(loss->count) + " ";
      } else if (const auto* hits = event.view().as<event::Hits>()) {
        said += "calls=" + std::to_string(hits->calls) +
                " suppressed=" + std::to_string(hits->suppressed);
      }
    });
    now_ += 1s;
    return said;
  }

  Time now_ = 1s;
  Time since_{};  // of the last loss
  HookAccount account_{Hook::drain_qp, 1};
  HookAccount::Reading reading_{};
};

TEST_F(LoaderAccount, EachLossIsReportedOnce) {
  EXPECT_EQ(settle(), "");
  reading_.after.ring_full += 1;
  reading_.after.map_full += 2;
  reading_.profile[0].missed += 3;
  reading_.profile[1].missed += 4;
  EXPECT_EQ(settle(), "ring-full=1 map-full=2 recursion=3 missed-return=4 ");
  EXPECT_EQ(since_, 2s);
  EXPECT_EQ(settle(true), "");
}

TEST_F(LoaderAccount, ASkippedProgramMustShowInTwoReadings) {
  reading_.profile[0].hits += 1;
  EXPECT_EQ(settle(), "");
  reading_.after.runs[0] += 1;
  EXPECT_EQ(settle(), "");
  reading_.profile[0].hits += 2;
  EXPECT_EQ(settle(), "");
  EXPECT_EQ(settle(), "recursion=2 ");
  EXPECT_EQ(since_, 3s) << "the skips came between the readings at 3 s and at 4 s";
  EXPECT_EQ(settle(), "");
}

TEST_F(LoaderAccount, TheKernelMayZeroItsCountOfMisses) {
  reading_.profile[1].missed = 2;
  EXPECT_EQ(settle(), "missed-return=2 ");
}

TEST_F(LoaderAccount, TotalsAreGivenOnSuppressionAndAtTheEnd) {
  reading_.after.runs[0] += 10;
  reading_.profile[0].hits += 10;
  EXPECT_EQ(settle(), "");
  reading_.after.suppressed += 4;
  EXPECT_EQ(settle(), "calls=10 suppressed=4");
  EXPECT_EQ(settle(), "");
  EXPECT_EQ(settle(true), "calls=10 suppressed=4");
}

TEST(LoaderSkips, TheRangeReachesBackToTheLastReadingThatExcludesThem) {
  SkipCounter counter;
  const auto settle = [&](int64_t least, int64_t most, Time now) {
    const SkipCounter::Skips skips = counter.settle({least, most}, now);
    return skips.count == 0 ? "" : fmt::format("{} since {}", skips.count, skips.since / 1s);
  };
  counter.start({0, 0}, 1s);
  EXPECT_EQ(settle(0, 0, 2s), "");
  // Under load, one skip hides between the bounds.
  EXPECT_EQ(settle(-5, 6, 3s), "");
  EXPECT_EQ(settle(-3, 4, 4s), "");
  EXPECT_EQ(settle(1, 1, 5s), "");
  EXPECT_EQ(settle(3, 3, 6s), "1 since 2");
  EXPECT_EQ(settle(3, 3, 7s), "2 since 5");
  EXPECT_EQ(settle(4, 4, 8s), "");
  EXPECT_EQ(settle(4, 4, 9s), "1 since 7");
}

}  // namespace
}  // namespace rdmatrace::test
