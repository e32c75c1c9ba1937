// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/perfetto/perfetto_writer.h"

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "base/json.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

using protozero::pbf_writer;

// Field numbers, by message. tests/export/perfetto.proto has their types.
namespace perfetto {
enum Trace : uint8_t { kPacket = 1 };
enum Packet : uint8_t {
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kTrackDescriptor = 60
};
enum Descriptor : uint8_t {
  kUuid = 1,
  kTrackName = 2,
  kParent = 5,
  kCounter = 8,
  kChildOrdering = 11,
  kRank = 12
};
enum TrackEvent : uint8_t {
  kAnnotation = 4,
  kType = 9,
  kNameId = 10,
  kTrack = 11,
  kName = 23,
  kCounterValue = 30
};
enum Annotation : uint8_t { kKeyId = 1, kBool, kUint, kInt, kDouble, kString };
enum InternedData : uint8_t { kEventNames = 2, kAnnotationNames = 3 };
enum InternedString : uint8_t { kId = 1, kText = 2 };

constexpr uint32_t kStateCleared = 1;
constexpr uint32_t kNeedsState = 2;
constexpr int kOrderByRank = 3;
}  // namespace perfetto

// A name is written once, in the packet that first uses it.
uint64_t intern(std::unordered_map<std::string, uint64_t>& known, std::string_view name,
                perfetto::InternedData table, std::string& news) {
  const auto [entry, added] = known.try_emplace(std::string(name), known.size() + 1);
  if (added) {
    pbf_writer data(news);
    pbf_writer string(data, table);
    string.add_uint64(perfetto::kId, entry->second);
    string.add_string(perfetto::kText, printable(name));
  }
  return entry->second;
}

void annotate(pbf_writer& annotation, const Json& value) {
  if (value.is_boolean()) {
    annotation.add_bool(perfetto::kBool, value.get<bool>());
  } else if (value.is_number_unsigned()) {
    annotation.add_uint64(perfetto::kUint, value.get<uint64_t>());
  } else if (value.is_number_integer()) {
    annotation.add_int64(perfetto::kInt, value.get<int64_t>());
  } else if (value.is_number_float()) {
    annotation.add_double(perfetto::kDouble, value.get<double>());
  } else if (value.is_string()) {
    annotation.add_string(perfetto::kString, printable(value.get_ref<const std::string&>()));
  } else {
    annotation.add_string(perfetto::kString,
                          value.dump(-1, ' ', true, Json::error_handler_t::replace));
  }
}

}  // namespace

PerfettoWriter::Track PerfettoWriter::add_track(Track parent, std::string_view name, int rank) {
  return describe(parent, name, rank, false);
}

PerfettoWriter::Track PerfettoWriter::add_counter(Track parent, std::string_view name) {
  return describe(parent, name, 0, true);
}

PerfettoWriter::Track PerfettoWriter::describe(Track parent, std::string_view name, int rank,
                                               bool counter) {
  const Track track = ++last_track_;
  std::string bytes;
  {
    pbf_writer packet(bytes);
    pbf_writer descriptor(packet, perfetto::kTrackDescriptor);
    descriptor.add_uint64(perfetto::kUuid, track);
    descriptor.add_string(perfetto::kTrackName, printable(name));
    if (parent != kRoot) descriptor.add_uint64(perfetto::kParent, parent);
    if (counter) descriptor.add_message(perfetto::kCounter, std::string());
    descriptor.add_enum(perfetto::kChildOrdering, perfetto::kOrderByRank);
    descriptor.add_int32(perfetto::kRank, rank != 0 ? rank : static_cast<int32_t>(track));
  }
  emit(bytes);
  return track;
}

void PerfettoWriter::begin(Track track, Time time, std::string_view name, const Json& arguments) {
  event(Type::begin, track, time, name, arguments);
}

void PerfettoWriter::end(Track track, Time time) { end(track, time, {}); }

void PerfettoWriter::end(Track track, Time time, const Json& arguments) {
  event(Type::end, track, time, "", arguments);
}

void PerfettoWriter::instant(Track track, Time time, std::string_view name, const Json& arguments) {
  event(Type::instant, track, time, name, arguments);
}

void PerfettoWriter::count(Track track, Time time, int64_t value) {
  event(Type::counter, track, time, "", {}, value);
}

void PerfettoWriter::event(Type type, Track track, Time time, std::string_view name,
                           const Json& arguments, int64_t value) {
  std::string bytes;
  std::string news;
  pbf_writer packet(bytes);
  packet.add_uint64(perfetto::kTimestamp, std::max<int64_t>(time.count(), 0));
  {
    pbf_writer body(packet, perfetto::kTrackEvent);
    body.add_enum(perfetto::kType, static_cast<int32_t>(type));
    body.add_uint64(perfetto::kTrack, track);
    if (type == Type::counter) body.add_int64(perfetto::kCounterValue, value);
    // Sentences seldom come twice.
    if (name.find(' ') != std::string_view::npos) {
      body.add_string(perfetto::kName, printable(name));
    } else if (!name.empty()) {
      body.add_uint64(perfetto::kNameId, intern(event_names_, name, perfetto::kEventNames, news));
    }
    for (const auto& argument : arguments.items()) {
      pbf_writer annotation(body, perfetto::kAnnotation);
      annotation.add_uint64(perfetto::kKeyId, intern(argument_names_, argument.key(),
                                                     perfetto::kAnnotationNames, news));
      annotate(annotation, argument.value());
    }
  }
  if (!news.empty()) packet.add_message(perfetto::kInternedData, news);
  emit(bytes);
}

void PerfettoWriter::emit(const std::string& packet) {
  std::string whole = packet;
  pbf_writer fields(whole);
  fields.add_uint32(perfetto::kSequenceId, 1);
  fields.add_uint32(perfetto::kSequenceFlags, std::exchange(started_, true)
                                                  ? perfetto::kNeedsState
                                                  : perfetto::kStateCleared);
  pbf_writer(buffer_).add_message(perfetto::kPacket, whole);
  if (buffer_.size() >= size_t{1} << 16) flush();
}

void PerfettoWriter::flush() {
  sink_(buffer_);
  buffer_.clear();
}

}  // namespace rdmatrace
