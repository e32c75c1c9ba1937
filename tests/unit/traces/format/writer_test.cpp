// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <zlib.h>

#include "tests/unit/support/expect.h"
#include "tests/unit/support/trace_files.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {
namespace {

TEST(TracesFormat, FramingIsAsDocumented) {
  const std::string trace = write_trace(ticks(1, 2), 1);
  const std::string order = kBigEndian ? "B" : "L";
  EXPECT_EQ(trace.substr(0, 12), std::string("\x89RDMATRC\1\0", 10) + order + '\0');
  const std::vector<size_t> starts = chunk_starts(trace);
  ASSERT_EQ(starts.size(), 2U);
  const auto little = [](uint64_t value, size_t size) {
    return ForeignFile(false).number(value, size);
  };
  const auto crc = [&](const std::string& bytes) {
    return little(crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), 4);
  };
  EXPECT_EQ(trace.substr(12, 4), crc(trace.substr(0, 12)));
  EXPECT_EQ(trace.substr(starts[0] + 4, 12), little(kBigEndian ? 3 : 1, 4) + little(0, 8));
  const std::string payload = trace.substr(starts[1] + 32);
  const std::string header = "\xc1RTC" + little(kBigEndian ? 2 : 0, 4) + little(1, 8) +
                             little(32, 4) + little(payload.size(), 4) + crc(payload);
  EXPECT_EQ(trace.substr(starts[1], 32), header + crc(header));
}

TEST(TracesFile, OverlongTextIsCutAndLargeBatchesAreSplit) {
  Builder<event::Log> log;
  log.set(&event::Log::text, std::string(100000, 'x'));
  EXPECT_EQ(log.header().size, kMaxEventSize);
  const Events events(kMaxChunkSize / kMaxEventSize + 1, log);
  EXPECT_TRUE(bytes_of(read_trace(write_trace(events))) == bytes_of(events));
}

}  // namespace
}  // namespace rdmatrace::test
