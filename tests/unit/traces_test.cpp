// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <fstream>
#include <set>
#include <sstream>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "base/strings.h"
#include "tests/unit/support.h"
#include "traces/events/names.h"
#include "traces/format/chunk.h"
#include "traces/format/reader.h"

namespace rdmatrace::test {
namespace {

constexpr bool kBigEndian = std::endian::native == std::endian::big;

Strings bytes_of(const Events& events) {
  Strings all;
  for (const OwnedEvent& event : events) {
    all.emplace_back(event.view().bytes().data(), event.view().bytes().size());
  }
  return all;
}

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

// Event i happens at nanosecond i.
Events ticks(int first, int last) {
  Events events;
  for (int i = first; i <= last; ++i) events.push_back(Builder<event::Tick>(Time(i)));
  return events;
}

std::vector<size_t> chunk_starts(const std::string& trace) {
  std::vector<size_t> starts;
  for (size_t at = kFileHeaderSize; at < trace.size();) {
    starts.push_back(at);
    size_t size = 0;
    for (size_t i = 4; i-- > 0;) size = size << 8 | static_cast<uint8_t>(trace[at + 20 + i]);
    at += kChunkHeaderSize + size;
  }
  return starts;
}

// Runs of ticks as "first-last", and the other events by name.
std::string outline(const Events& events) {
  std::string text;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event event = events[i].view();
    const auto is_tick = [&](size_t at) { return events[at].view().type() == RT_EVENT_tick; };
    if (!text.empty()) text += ' ';
    if (!is_tick(i)) {
      text += find_schema(event.type())->name;
      continue;
    }
    while (i + 1 < events.size() && is_tick(i + 1) &&
           events[i + 1].view().time() == events[i].view().time() + 1ns) {
      ++i;
    }
    text += std::to_string(event.time().count()) + "-" +
            std::to_string(events[i].view().time().count());
  }
  return text;
}

// Files as another release or machine would write them, built without TraceWriter.
class ForeignFile {
 public:
  explicit ForeignFile(bool big_endian = kBigEndian) : big_endian_(big_endian) {}

  std::string number(uint64_t value, size_t size) const {
    std::string bytes;
    for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    if (big_endian_) std::reverse(bytes.begin(), bytes.end());
    return bytes;
  }

  void add(uint16_t type, std::string body, uint16_t hook = 0) {
    body.resize((body.size() + 7) / 8 * 8);
    events_ += number(100, 8) + number(type, 2) + number(32 + body.size(), 2) + number(hook, 2) +
               number(RT_ENTRY, 2) + number(11, 4) + number(12, 4) + number(13, 4) + number(14, 4);
    events_ += body;
  }

  void add_raw(const std::string& bytes) { events_ += bytes; }

  void declare(uint16_t type, uint16_t size, const std::string& fields) {
    add(1, number(type, 2) + number(size, 2) + number(0, 4) + number(48, 2) +
               number(fields.size(), 2) + number(0, 4) + fields);
  }

  Events read() const {
    ChunkPacker packer;
    const auto chunk = packer.pack({0, true, big_endian_}, events_);
    return read_trace(file_header().append(chunk.data(), chunk.size()));
  }

 private:
  bool big_endian_;
  std::string events_;
};

TEST(TracesSchema, IdsAreDenseAndFieldsLieWithinTheirEvent) {
  uint16_t id = 0;
  for (const EventSchema& schema : all_schemas()) {
    SCOPED_TRACE(schema.name);
    EXPECT_EQ(schema.id, ++id);
    EXPECT_EQ(schema.size % 8, 0);
    size_t end = sizeof(rt_header);
    for (const Field& field : schema.fields) {
      EXPECT_GE(field.offset, end);
      end = field.offset + field.size;
    }
    EXPECT_LE(end, schema.size);
  }
  EXPECT_EQ(find_schema(0), nullptr);
  EXPECT_EQ(find_schema(id + 1), nullptr);
}

// A macro cannot list an enum's members, so they are read from the header.
void list_constants(Strings& lines) {
  const std::string source = read_file(SOURCE_DIR "/bpf/events.h").value();
  std::string code;
  for (const std::string_view line : split(source, "\n")) {
    code.append(line.substr(0, line.find("//"))).append("\n");
  }
  for (size_t at = 0; (at = code.find("\nenum ", at)) != std::string::npos;) {
    const size_t begin = code.find('{', at) + 1;
    at = code.find('}', begin);
    uint64_t value = 0;
    for (const auto member : split(std::string_view(code).substr(begin, at - begin), ",")) {
      const auto words = split(member, " =\n");
      if (words.empty()) continue;
      if (words.size() > 1) value = std::stoull(std::string(words[1]), nullptr, 0);
      lines.push_back("constant " + std::string(words[0]) + " " + std::to_string(value++));
    }
  }
}

Strings present_format() {
  Strings lines;
  for (const EventSchema& schema : all_schemas()) {
    const std::string name(schema.name);
    lines.push_back("event " + name + " " + std::to_string(schema.id));
    const OwnedEvent entry = describe(schema);
    const std::string_view fields = entry.view().text(entry.view().as<event::Schema>()->fields);
    for (const std::string_view field : split(fields, " ")) {
      lines.push_back("field " + name + " " + std::string(field));
    }
  }
  for (const HookInfo& hook : all_hooks()) {
    lines.push_back("hook " + std::string(hook.name) + " " + std::to_string(index_of(hook.hook)));
  }
  list_constants(lines);
  return lines;
}

// To pin what was appended, run this test with RDMATRACE_PIN_FORMAT=1. The diff must only add.
TEST(TracesFormat, WhatWasReleasedHasNotChanged) {
  const char* path = SOURCE_DIR "/tests/unit/released_format.txt";
  const Strings present = present_format();
  if (std::getenv("RDMATRACE_PIN_FORMAT") != nullptr) {  // NOLINT(*-mt-unsafe): nothing sets any
    std::ofstream file(path);
    for (const std::string& line : present) file << line << '\n';
  }
  const std::string released = read_file(path).value_or("");
  ASSERT_NE(released, "");
  const std::set<std::string_view> known(present.begin(), present.end());
  for (const std::string_view line : split(released, "\n")) {
    EXPECT_TRUE(known.contains(line)) << "old traces rely on: " << line;
  }
}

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

TEST(TracesFile, EveryEventComesBackAsWritten) {
  const Events events = one_of_each_type();
  for (const size_t per_chunk : {1, 7, 1000}) {
    EXPECT_EQ(bytes_of(read_trace(write_trace(events, per_chunk))), bytes_of(events));
  }
}

TEST(TracesFile, OverlongTextIsCutAndLargeBatchesAreSplit) {
  Builder<event::Log> log;
  log.set(&event::Log::text, std::string(100000, 'x'));
  EXPECT_EQ(log.header().size, kMaxEventSize);
  const Events events(kMaxChunkSize / kMaxEventSize + 1, log);
  EXPECT_TRUE(bytes_of(read_trace(write_trace(events))) == bytes_of(events));
}

TEST(TracesFile, TextOutsideItsEventIsEmpty) {
  Builder<event::Log> log;
  log.set(&event::Log::text, "12345678");
  EXPECT_EQ(log.view().text(log->text), "12345678");
  ++log->text.length;
  EXPECT_EQ(log.view().text(log->text), "");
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

TEST(TracesCompatibility, ReadsBothByteOrders) {
  for (const bool big_endian : {false, true}) {
    ForeignFile file(big_endian);
    file.declare(RT_EVENT_module, 104,
                 "name:char64:32:word change:u32:96:x build_id:text:100:word");
    file.declare(RT_EVENT_result, 48, "object:u64:32:address result:s32:40:error");
    file.add(RT_EVENT_module, std::string("siw").append(61, '\0') + file.number(2, 4) +
                                  file.number(104, 2) + file.number(4, 2) + "beef");
    file.add(RT_EVENT_result, file.number(0x0102030405060708, 8) + file.number(-12, 4), 9);
    const Events events = file.read();
    ASSERT_EQ(outline(events), "module result");
    const event::Module& module = *events[0].view().as<event::Module>();
    EXPECT_EQ(text_of(module.name), "siw");
    EXPECT_EQ(module.change, 2U);
    EXPECT_EQ(text_of(module, module.build_id), "beef");
    Builder<event::Result> result;
    result.header() = {400, RT_EVENT_result, sizeof(event::Result), 9, RT_ENTRY, 11, 12, 13, 14};
    result->object = 0x0102030405060708;
    result->result = -12;
    EXPECT_EQ(bytes_of(events)[1], bytes_of({result})[0]);
  }
}

TEST(TracesCompatibility, AppendedFieldsAreIgnored) {
  ForeignFile file;
  file.declare(RT_EVENT_symbol, 56,
               "id:u32:32:number name:text:36:word module:text:40:word new:u64:48:novel");
  file.add(RT_EVENT_symbol, file.number(5, 4) + file.number(56, 2) + file.number(4, 2) +
                                file.number(0, 8) + file.number(-1, 8) + "name");
  const Events events = file.read();
  const event::Symbol& symbol = *all_of_type<event::Symbol>(events).at(0);
  EXPECT_EQ(symbol.id, 5U);
  EXPECT_EQ(text_of(symbol, symbol.name), "name");
}

TEST(TracesCompatibility, AFieldThatIsMissingRetypedOrOutOfBoundsIsZero) {
  for (const char* second : {"", " result:u16:32:error", " result:s32:38:error", " result:s32"}) {
    ForeignFile file;
    file.declare(RT_EVENT_result, 40, std::string("object:u64:32:address") + second);
    file.add(RT_EVENT_result, file.number(-1, 8));
    const Events events = file.read();
    const event::Result& result = *all_of_type<event::Result>(events).at(0);
    EXPECT_EQ(result.object, UINT64_MAX) << second;
    EXPECT_EQ(result.result, 0) << second;
  }
}

TEST(TracesCompatibility, UnknownEventsAreSkippedAndUnknownHooksAreNone) {
  ForeignFile file;
  file.declare(9000, 40, "new:u64:32:number");
  file.declare(RT_EVENT_tick, 32, "");
  file.add(9000, file.number(1, 8));
  file.add(RT_EVENT_tick, "", 9000);
  const Events events = file.read();
  ASSERT_EQ(outline(events), "400-400");
  EXPECT_EQ(events[0].view().hook(), Hook::none);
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

// Never remake this file: it stands for the traces that users have kept.
TEST(TracesCompatibility, ARecordingOfFormat1ReadsAsItAlwaysHas) {
  const std::string file = read_file(SOURCE_DIR "/tests/formats/1.bin").value();
  ASSERT_EQ(file.size(), 28269U);
  ASSERT_EQ(crc32(0, reinterpret_cast<const Bytef*>(file.data()), file.size()), 0x35f789caU);
  Analysis analysis({});
  Model& model = analysis.add_trace("1.bin").model();
  for (const OwnedEvent& event : read_trace(file)) model.push(event.view());
  const Report report = analysis.report();
  const TraceSummary& trace = report.traces.at(0);
  EXPECT_EQ(trace.machine.release, "6.12.122+deb12-amd64");
  EXPECT_EQ(trace.events, 2904U);
  EXPECT_TRUE(trace.ended && trace.losses.empty());
  ASSERT_EQ(report.findings.size(), 1U);
  const Finding& finding = report.findings[0];
  EXPECT_EQ(finding.kind, "mr-pool-failure");
  EXPECT_EQ(finding.facts["failed_at"], 41);
  EXPECT_EQ(finding.facts["live_mrs"], 200);
  EXPECT_EQ(finding.facts["controller"], "nvme0");
}

TEST(TracesCompatibility, EveryFormatHasItsRecording) {
  for (int format = 1; format <= kFormatVersion; ++format) {
    const auto file = read_file(SOURCE_DIR "/tests/formats/" + std::to_string(format) + ".bin");
    EXPECT_EQ(file.value_or("").substr(0, 9),
              "\x89RDMATRC" + std::string(1, static_cast<char>(format)));
  }
}

// The counts that findings quote are those of the objects, and no live object is on a dead device.
bool is_sound(const Model& model) {
  std::map<const Device*, uint64_t> mrs;
  std::map<const Qp*, uint64_t> pooled;
  for (const auto& [address, mr] : model.objects.mrs()) {
    if (mr->died || mr->address != address) return false;
    ++mrs[mr->device.get()];
    ++pooled[mr->pool_qp.get()];
  }
  for (const auto& [address, qp] : model.objects.qps()) {
    if (qp->died || !qp->life || qp->pool_mrs != pooled[qp.get()]) return false;
  }
  for (const auto& [device, count] : mrs) {
    uint64_t owned = 0;
    for (const auto& [owner, held] : device->mrs_by_owner) owned += held;
    if (device->mrs != count || owned != count) return false;
  }
  for (const auto& [thread, calls] : model.feed.threads()) {
    const Call* parent = nullptr;
    for (const Call& call : calls) {
      if (std::exchange(parent, &call) != call.parent || call.begin > model.feed.now())
        return false;
    }
  }
  return model.objects.live_counts().mrs == model.objects.mrs().size() && model.span() >= 0s;
}

TEST(TracesOrder, AnyOrderOfRealEventsLeavesTheModelSound) {
  const Events recorded = read_trace(read_file(SOURCE_DIR "/tests/formats/1.bin").value());
  for (const size_t reach : {2, 10, 100, 1000, 1000000}) {
    Events events = recorded;
    std::mt19937_64 random(reach);
    for (size_t i = 1; i < events.size(); ++i) {
      std::swap(events[i], events[i - random() % std::min(i + 1, reach)]);
    }
    Analysis analysis({});
    Model& model = analysis.add_trace("shuffled").model();
    size_t most_mrs = 0;
    for (size_t i = 0; i < events.size(); ++i) {
      model.push(events[i].view());
      most_mrs = std::max(most_mrs, model.objects.mrs().size());
      ASSERT_TRUE(i % 16 != 0 || is_sound(model)) << "reach " << reach << ", event " << i;
    }
    EXPECT_GT(most_mrs, 20U);
    EXPECT_EQ(analysis.report().traces.at(0).events, events.size());
  }
}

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

// The table has Linux's generic numbers, which x86 and arm use.
TEST(TracesNames, ErrnosAreThoseOfTheCLibrary) {
  for (int error = 1; error <= EKEYREJECTED; ++error) {
    const char* name = strerrorname_np(error);
    EXPECT_EQ(errno_name(-error), name == nullptr ? std::to_string(-error) : name);
  }
  EXPECT_EQ(errno_name(0), "0");
  EXPECT_EQ(errno_name(ENOMEM), "12");
  EXPECT_EQ(errno_name(INT64_MIN), "-9223372036854775808");
}

TEST(TracesNames, UnknownValuesAndBitsAreShownAsNumbers) {
  EXPECT_EQ(name_of(Meaning::qp_mask, 0), "none");
  EXPECT_EQ(name_of(Meaning::qp_mask, 1 | 1 << 20 | 1 << 21 | 1 << 25),
            "STATE|DEST_QPN|0x200000|RATE_LIMIT");
  EXPECT_EQ(name_of(Meaning::access, 6), "REMOTE_WRITE|REMOTE_READ");
  EXPECT_EQ(name_of(Meaning::qp_state, 6), "ERR");
  EXPECT_EQ(name_of(Meaning::qp_state, 7), "7");
  EXPECT_EQ(name_of(Meaning::wr_opcode, 32), "REG_MR");
  EXPECT_EQ(name_of(Meaning::wc_status, 13), "RNR_RETRY_EXC_ERR");
  EXPECT_EQ(name_of(Meaning::loss_cause, RT_LOSS_DAMAGED), "damaged-file");
  EXPECT_EQ(name_of(Meaning::occasion, RT_AT_DESTROY), "destroy");
  EXPECT_EQ(name_of(Meaning::hook, index_of(Hook::drain_qp)), "drain_qp");
  EXPECT_EQ(name_of(Meaning::hook, 9000), "9000");
}

TEST(TracesNames, AddressesAndText) {
  using Ip = std::array<uint8_t, 16>;
  EXPECT_EQ(ip_text(Ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 192, 0, 2, 1}), "192.0.2.1");
  EXPECT_EQ(ip_text(Ip{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}), "fe80::1");
  EXPECT_EQ(printable("a ~\033[\n\x7f\xff"), R"(a ~\x1b[\x0a\x7f\xff)");
}

}  // namespace
}  // namespace rdmatrace::test
