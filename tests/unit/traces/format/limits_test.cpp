// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <zlib.h>

#include <sstream>

#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/trace_files.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"
#include "traces/format/chunk.h"
#include "traces/format/reader.h"

namespace rdmatrace::test {
namespace {

std::string refusal_of(
    const std::string& trace, ReadLimits limits, const EventSink& sink = [](Event) {}) {
  return error_of([&] {
    std::istringstream stream(trace);
    TraceReader reader(stream, "big.bin", limits);
    while (const std::optional<Event> event = reader.next()) sink(*event);
  });
}

TEST(TracesLimits, OnlyObjectsThatAreAliveAtOnceCount) {
  Events events;
  for (Address address = 1; address <= 100; ++address) {
    Builder<event::Mr> mr;
    mr->mr = address;
    Builder<event::Gone> gone;
    gone->kind = RT_OBJECT_MR;
    gone->object = address - 9;
    events.push_back(mr);
    if (address > 9) events.push_back(gone);
  }
  EXPECT_EQ(refusal_of(write_trace(events), {.live_objects = 10}), "");
  EXPECT_EQ(refusal_of(write_trace(events), {.live_objects = 9}),
            "big.bin has more than 9 live objects; if you trust the file and have the memory, set "
            "RDMATRACE_NO_LIMITS=1");
  EXPECT_GT(ReadLimits().live_objects, 2 * 524286U);
}

TEST(TracesLimits, ASmallFileCannotFillTheMemory) {
  Builder<event::Log> log;
  log.set(&event::Log::text, std::string(kMaxEventSize, 'x'));
  const std::string trace = write_trace(Events(512, log));
  EXPECT_LT(trace.size(), 100000U);
  // Far more than the allocator can have lying idle.
  Strings kept;
  EXPECT_TRUE(refusal_of(trace, {.memory = 4 << 20}, [&](Event) {
                kept.emplace_back(1 << 20, 'x');
              }).starts_with("big.bin takes more than 4 MiB of memory"));
  EXPECT_EQ(refusal_of(trace, {}), "");
}

TEST(TracesLimits, AnEventLargerThanAnyThatIsWrittenIsRefused) {
  ForeignFile file;
  file.declare(RT_EVENT_tick, 32, "");
  file.add(RT_EVENT_tick, std::string(kMaxEventSize - sizeof(rt_header), 'x'));
  EXPECT_EQ(file.read().size(), 1U);
  file.add(RT_EVENT_tick, std::string(kMaxEventSize, 'x'));
  EXPECT_TRUE(contains(error_of([&] { file.read(); }), "an event of more than 32 KiB"));
}

TEST(TracesLimits, ChunksThatNoRecorderWritesAreRefused) {
  const auto header_claiming = [](size_t size) {
    const ForeignFile little(false);
    const std::string header = "\xc1RTC" + std::string(12, '\0') + little.number(size, 4) +
                               little.number(size, 4) + little.number(0, 4);
    return header + little.number(crc32(0, reinterpret_cast<const Bytef*>(header.data()), 28), 4);
  };
  std::string trace = write_trace(ticks(1, 1));
  EXPECT_EQ(refusal_of(trace + header_claiming(kMaxChunkSize), {}), "");
  EXPECT_TRUE(contains(refusal_of(trace + header_claiming(kMaxChunkSize + 8), {}),
                       "a chunk of more than 4 MiB"));
  for (int i = 0; i < 100; ++i) trace += header_claiming(kMaxChunkSize);
  EXPECT_TRUE(contains(refusal_of(trace, {}), "chunks that overlap"));
}

TEST(TracesLimits, EveryKindOfObjectCountsOnceAndOnlyItsOwnDeathFreesIt) {
  Builder<event::Device> device;
  device->device = 1;
  Builder<event::NvmeCtrl> controller;
  controller->ctrl = 2;
  Builder<event::Gone> stranger;
  stranger->kind = RT_OBJECT_MR;
  stranger->object = 9;
  Builder<event::Mr> mr;
  mr->mr = 3;
  const std::string trace = write_trace({device, controller, device, controller, stranger, mr});
  EXPECT_EQ(refusal_of(trace, {.live_objects = 3}), "");
  EXPECT_TRUE(contains(refusal_of(trace, {.live_objects = 2}), "more than 2 live objects"));
}

}  // namespace
}  // namespace rdmatrace::test
