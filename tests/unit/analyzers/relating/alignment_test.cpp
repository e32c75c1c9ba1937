// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/relating/alignment.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

using Traces = std::vector<std::vector<Handshake>>;

// The target's clock is `ahead`, and it takes 5 ms to answer.
void shake(Traces& traces, size_t host, size_t target, Duration ahead, Duration there,
           Duration back) {
  const uint64_t identity = host * 1000 + traces[host].size();
  const Time sent = 1000s + 1s * traces[host].size();
  traces[host].push_back({identity, false, sent, sent + there + 5ms + back});
  traces[target].push_back({identity, true, sent + there + ahead, sent + there + 5ms + ahead});
}

TEST(AnalyzersClocks, TheQuickestMessageEachWayBoundsTheOffset) {
  Traces traces(2);
  shake(traces, 0, 1, 300s, 1ms, 40ms);
  shake(traces, 0, 1, 300s, 40ms, 3ms);
  Clock clock = align_clocks(traces).at(1);
  EXPECT_EQ(clock.base, 0U);
  EXPECT_EQ(clock.offset, -300s + 1ms);
  EXPECT_EQ(clock.uncertainty, 2ms);

  // Ports that are used again match by chance.
  shake(traces, 0, 1, 900s, 1ms, 1ms);
  std::swap(traces[0], traces[1]);
  clock = align_clocks(traces).at(1);
  EXPECT_EQ(clock.offset, 300s - 1ms);
  EXPECT_EQ(clock.connections, 2U);
}

TEST(AnalyzersClocks, OffsetsChainAndUnrelatedTracesStandAlone) {
  Traces traces(4);
  shake(traces, 0, 3, 300s, 1ms, 1ms);
  shake(traces, 1, 3, 100s, 2ms, 2ms);
  traces[2].push_back({77, true, 1s, 2s});
  const std::vector<Clock> clocks = align_clocks(traces);
  EXPECT_EQ(clocks[1].base, 0U);
  EXPECT_EQ(clocks[1].offset, -200s);
  EXPECT_EQ(clocks[1].uncertainty, 3ms);
  EXPECT_EQ(clocks[2].base, 2U);
  EXPECT_EQ(clocks[2].connections, 0U);
}

}  // namespace
}  // namespace rdmatrace::test
