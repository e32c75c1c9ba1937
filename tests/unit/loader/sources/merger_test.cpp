// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <algorithm>

#include "loader/sources/merger.h"
#include "tests/unit/support/expect.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderMerger, ReleasesInTimeOrderUpToTheWatermarkAndFlagsLatecomers) {
  Merger merger;
  const auto add = [&](Time time, char name) {
    merger.add({0, static_cast<uint32_t>(name)}, Builder<event::Tick>(time).view());
  };
  const auto release = [&](Time watermark) {
    std::string seen;
    merger.release(watermark, [&](const rt_prefix& prefix, rt_header& header) {
      seen += static_cast<char>(prefix.origin) + std::to_string(header.time) +
              (Event(header).has(RT_LATE) ? "! " : " ");
    });
    return seen;
  };
  add(30ns, 'a');
  add(20ns, 'b');
  add(10ns, 'c');
  add(20ns, 'd');
  EXPECT_EQ(release(20ns), "c10 b20 d20 ");
  EXPECT_EQ(release(29ns), "");
  add(25ns, 'e');
  add(15ns, 'f');
  EXPECT_EQ(release(30ns), "f15! e25 a30 ");
}

TEST(LoaderMerger, MergesAnyNumberOfRingsAndKeepsTheOrderOfEqualTimes) {
  for (uint32_t rings = 1; rings <= 17; ++rings) {
    Merger merger;
    std::vector<std::pair<uint64_t, uint32_t>> sent;
    for (uint32_t ring = 0; ring < rings; ++ring) {
      for (uint64_t time = ring % 3; time < 40; time += 1 + ring % 5) {
        merger.add({0, ring}, Builder<event::Tick>(Time(time)).view());
        sent.emplace_back(time, ring);
      }
    }
    std::sort(sent.begin(), sent.end());
    decltype(sent) received;
    for (const Time watermark : {20ns, 40ns}) {
      merger.release(watermark, [&](const rt_prefix& prefix, rt_header& header) {
        received.emplace_back(header.time, prefix.origin);
      });
    }
    EXPECT_EQ(received, sent) << rings;
  }
}

}  // namespace
}  // namespace rdmatrace::test
