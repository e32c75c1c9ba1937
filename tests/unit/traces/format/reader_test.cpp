// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <zlib.h>

#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/nonsense.h"
#include "tests/unit/support/trace_files.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"
#include "traces/events/schema.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {
namespace {

// No two bytes of a number are alike, so a wrong order or offset shows.
Events one_of_each_type() {
  Events events;
  for (const EventSchema& schema : all_schemas().subspan(1)) {
    events.push_back(filled_event(
        schema, "some text", [](const Field& field) { return 0x0102030405060708 + field.offset; }));
    rt_header& header = events.back().header();
    // Late events step back in time.
    header = {schema.id % 5 == 0 ? 7U : schema.id * 1000U,
              schema.id,
              header.size,
              3,
              RT_LATE,
              4,
              5,
              6,
              7};
  }
  return events;
}

TEST(TracesFile, EveryEventComesBackAsWritten) {
  const Events events = one_of_each_type();
  for (const size_t per_chunk : {1, 7, 1000}) {
    EXPECT_EQ(bytes_of(read_trace(write_trace(events, per_chunk))), bytes_of(events));
  }
}

TEST(TracesFile, ACutAtAnyByteLeavesTheWholeChunksBeforeIt) {
  Events events = ticks(1, 8);
  events.push_back(Builder<event::End>(9ns));
  const std::string trace = write_trace(events, 3);
  const std::vector<size_t> starts = chunk_starts(trace);
  ASSERT_EQ(starts.size(), 3U);
  EXPECT_EQ(outline(read_trace(trace)), "1-8 end");
  for (size_t size = 1; size < trace.size(); ++size) {
    const std::string cut = trace.substr(0, size);
    if (size < starts[1]) {
      ASSERT_TRUE(contains(error_of([&] { read_trace(cut); }), "before its first event")) << size;
    } else {
      ASSERT_EQ(outline(read_trace(cut)), size < starts[2] ? "1-3" : "1-6") << size;
    }
  }
}

TEST(TracesFile, AFlippedBitCostsItsChunkOrAtWorstItsSegment) {
  const std::string trace = write_trace(ticks(1, 18), 3, 9 * sizeof(event::Tick));
  std::vector<size_t> starts = chunk_starts(trace);
  // The first chunk holds the only schemas so far. A damaged last chunk looks like a cut.
  const Strings expected{"loss 10-18",     "1-3 loss 7-18",   "1-6 loss 10-18",
                         "1-9 loss 13-18", "1-12 loss 16-18", "1-15"};
  ASSERT_EQ(starts.size(), expected.size());
  starts.push_back(trace.size());
  const auto flipped = [&](size_t at) {
    std::string damaged = trace;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    return read_trace(damaged);
  };
  for (size_t at = 0; at < kFileHeaderSize; at += 3) EXPECT_EQ(outline(flipped(at)), "1-18") << at;
  for (size_t chunk = 0; chunk < expected.size(); ++chunk) {
    for (size_t at = starts[chunk]; at < starts[chunk + 1];
         at += at < starts[chunk] + kChunkHeaderSize ? 3 : 499) {
      EXPECT_EQ(outline(flipped(at)), expected[chunk]) << at;
    }
  }
  const Events events = flipped(starts[1] + kChunkHeaderSize);
  const event::Loss& loss = *all_of_type<event::Loss>(events).at(0);
  EXPECT_EQ(loss.cause, RT_LOSS_DAMAGED);
  EXPECT_EQ(loss.count, 1U);
  EXPECT_EQ(to_time(loss.since_ns), 3ns);
  EXPECT_EQ(time_of(loss), 7ns);
}

TEST(TracesFile, ARecordOfImpossibleSizeCostsTheRestOfItsChunk) {
  for (const uint16_t size : {0, 24, 36, 4096}) {
    ForeignFile file;
    file.declare(RT_EVENT_tick, 32, "");
    file.add(RT_EVENT_tick, "");
    file.add_raw(file.number(0, 8) + file.number(RT_EVENT_tick, 2) + file.number(size, 2) +
                 std::string(20, '\0'));
    file.add(RT_EVENT_tick, "");
    EXPECT_EQ(outline(file.read()), "200-200 loss") << size;
  }
}

class TracesSegments : public testing::Test {
 protected:
  // QP 1 lives on, and QP 2 dies in the first segment. Each segment has two chunks of 50 events.
  TracesSegments() {
    Events events{Builder<event::Environment>()};
    for (const Address address : {1, 2}) {
      Builder<event::Qp> qp;
      qp->qp = address;
      events.push_back(qp);
    }
    Builder<event::Gone> gone;
    gone->kind = RT_OBJECT_QP;
    gone->object = 2;
    events.push_back(gone);
    for (int i = 5; i <= 300; ++i) events.push_back(Builder<event::Tick>(Time(i)));
    size_t first_segment = 0;
    for (size_t i = 0; i < 100; ++i) first_segment += events[i].header().size;
    trace_ = write_trace(events, 50, first_segment);
    starts_ = chunk_starts(trace_);
  }

  Events without_chunks(size_t first, size_t end) const {
    return read_trace(trace_.substr(0, starts_.at(first)) + trace_.substr(starts_.at(end)));
  }

  std::string trace_;
  std::vector<size_t> starts_;
};

TEST_F(TracesSegments, RestatedObjectsAreHiddenInAWholeFile) {
  EXPECT_EQ(outline(read_trace(trace_)), "environment qp qp gone 5-300");
}

TEST_F(TracesSegments, ALaterSegmentStandsAlone) {
  const Events events = without_chunks(0, 2);
  EXPECT_EQ(outline(events), "loss environment qp 101-300");
  const event::Qp& qp = *all_of_type<event::Qp>(events).at(0);
  EXPECT_EQ(qp.qp, 1U);
  EXPECT_EQ(qp.header.flags, RT_RESTATED | RT_EXISTING);
}

TEST_F(TracesSegments, ObjectsAreRestatedOnceAfterAGap) {
  EXPECT_EQ(outline(without_chunks(1, 2)),
            "environment qp qp gone 5-50 loss environment qp 101-300");
}

TEST(TracesCompatibility, ANewerFormatIsRefusedByName) {
  std::string trace = write_trace(ticks(1, 1));
  ++trace[8];
  const uint32_t crc = crc32(0, reinterpret_cast<const Bytef*>(trace.data()), 12);
  trace.replace(12, 4, ForeignFile(false).number(crc, 4));
  EXPECT_EQ(error_of([&] { read_trace(trace); }),
            "made-up.bin has trace format 2; this rdmatrace reads up to format 1; "
            "use a newer rdmatrace, one that reads format 2");
}

TEST(TracesCompatibility, EmptyAndForeignFilesAreToldApart) {
  EXPECT_TRUE(error_of([] { read_trace(""); }).starts_with("made-up.bin is empty"));
  for (const std::string& bytes : Strings{"x", "\x1f\x8b\x08", std::string(100000, '\0')}) {
    EXPECT_TRUE(contains(error_of([&] { read_trace(bytes); }), "is not an rdmatrace trace"));
  }
}

}  // namespace
}  // namespace rdmatrace::test
