// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "analyzers/runs/reset_loops.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

// Each spends 100 ms in reconnecting, and the given milliseconds in draining.
std::vector<Timing> resets(const std::vector<int>& drains) {
  std::vector<Timing> timings;
  for (const int drain : drains) {
    Timing& timing = timings.emplace_back(Timing{"reset", "nvme0"});
    timing.phases = {{"reconnect", 100ms}, {"drain", drain * 1ms}};
    timing.total = 100ms + drain * 1ms;
  }
  return timings;
}

TEST(AnalyzersResetLoops, SpreadHistogramAndOutliers) {
  const ResetLoop loop = find_reset_loops(resets({20, 10, 900, 30})).at(0);
  ASSERT_EQ(loop.spreads.size(), 3U);
  EXPECT_EQ(loop.spreads[0].name, "total");
  EXPECT_EQ(loop.spreads[0].min, 110ms);
  EXPECT_EQ(loop.spreads[0].median, 125ms);
  EXPECT_EQ(loop.spreads[0].max, 1000ms);
  EXPECT_EQ(loop.histogram.front().resets, 3U);
  EXPECT_EQ(loop.histogram.back().resets, 1U);
  ASSERT_EQ(loop.outliers.size(), 1U);
  EXPECT_EQ(loop.outliers[0].number, 3U);
  EXPECT_EQ(loop.outliers[0].phase, "drain");
  EXPECT_EQ(loop.outliers[0].excess, 875ms);
  EXPECT_EQ(find_reset_loops(resets({5, 5})).at(0).histogram.front().resets, 2U);
}

TEST(AnalyzersResetLoops, ALoopIsOfOneController) {
  std::vector<Timing> timings = resets({1, 2, 3});
  timings[1].subject = "nvme1";
  timings[2].trace = 1;
  EXPECT_TRUE(find_reset_loops(timings).empty());
}

TEST(AnalyzersResetLoops, GrowthIsNotNoise) {
  const auto growth = [](const std::vector<Timing>& timings) {
    std::string text;
    const ResetLoop loop = find_reset_loops(timings).at(0);
    for (const auto& [what, first, last, newcomers] : loop.growth) {
      text += fmt::format("{} {:g} {:g}", what, first, last);
    }
    return text;
  };
  EXPECT_EQ(growth(resets({0, 100, 200, 300, 400, 500})), "seconds 0.1 0.6");
  std::vector<Timing> noisy = resets({0, 100, 50, 0, 20, 900});
  EXPECT_EQ(growth(noisy), "");
  for (size_t i = 0; i < noisy.size(); ++i) noisy[i].live_after = {4, 2, 100 + i};
  EXPECT_EQ(growth(noisy), "mrs 100 105");
}

}  // namespace
}  // namespace rdmatrace::test
