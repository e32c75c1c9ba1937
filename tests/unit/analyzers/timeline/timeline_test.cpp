// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <map>

#include "analyzers/timeline/timeline.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

using Layer = SpanLabel::Layer;
using Outcome = SpanLabel::Outcome;

TEST(TimelineLimits, FullStoreKeepsTheSlowAndTheFailed) {
  SpanStore store(100);
  store.add({1, 0s, 0s}, {Layer::mark, "", "error", Outcome::failed});
  store.add({2, 0s, 1h}, {});
  for (int i = 0; i < 5000; ++i) store.add({0, 0s, i * 7919 % 5000 * 1ms}, {});
  EXPECT_LE(store.spans().size(), 100U);
  EXPECT_EQ(store.spans().size() + store.dropped(), 5002U);
  std::map<uint32_t, int64_t> by_lane;
  for (const Span& span : store.spans()) {
    if (span.lane != 0 || span.end > store.longest_dropped()) ++by_lane[span.lane];
  }
  const std::map<uint32_t, int64_t> expected{
      {0, 4999 - store.longest_dropped() / 1ms}, {1, 1}, {2, 1}};
  EXPECT_EQ(by_lane, expected);
}

TEST(TimelineLimits, FloodOfFailuresIsBoundedToo) {
  SpanStore store(100);
  for (int i = 0; i < 5000; ++i) store.add({}, {Layer::mark, "", "error", Outcome::failed});
  EXPECT_LE(store.spans().size(), 100U);
}

TEST(TimelineLimits, FullSeriesKeepsItsExtremes) {
  MrSeries series(16);
  for (int i = 0; i < 5000; ++i) series.add(i * 1ms, i == 1234 ? 199 : 50 + i % 2, 200);
  EXPECT_LE(series.samples().size(), 16U);
  uint64_t highest = 0;
  for (const MrSeries::Sample& sample : series.samples()) highest = std::max(highest, sample.high);
  EXPECT_EQ(highest, 199U);
  EXPECT_EQ(series.peak().time, 1234ms);
  EXPECT_EQ(series.samples().back().last, 51U);
}

TEST(TimelineLimits, FullLogKeepsBothEnds) {
  LogExcerpt log(8);
  for (int i = 0; i < 100; ++i) log.add({i * 1s, "", 3, ""});
  EXPECT_EQ(log.first().front().time, 0s);
  EXPECT_EQ(log.newest().back().time, 99s);
  EXPECT_EQ(log.first().size() + log.newest().size(), 8U);
  EXPECT_EQ(log.dropped(), 92U);
}

}  // namespace
}  // namespace rdmatrace::test
