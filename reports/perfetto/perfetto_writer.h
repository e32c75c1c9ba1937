// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Perfetto's protobuf format: as much of it as tracks, slices and counters take.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <unordered_map>

#include "traces/events/event.h"
#include "traces/format/writer.h"

namespace rdmatrace {

class PerfettoWriter {
 public:
  using Track = uint64_t;
  static constexpr Track kRoot = 0;

  explicit PerfettoWriter(TraceWriter::ByteSink sink) : sink_(std::move(sink)) {}

  // Tracks are shown by rank, and then in the order in which they were added.
  Track add_track(Track parent, std::string_view name, int rank = 0);
  Track add_counter(Track parent, std::string_view name);

  // `arguments` is an object. A slice ends before the one that it began in.
  void begin(Track track, Time time, std::string_view name,
             const nlohmann::ordered_json& arguments);
  void end(Track track, Time time);
  void end(Track track, Time time, const nlohmann::ordered_json& arguments);
  void instant(Track track, Time time, std::string_view name,
               const nlohmann::ordered_json& arguments);
  void count(Track track, Time time, int64_t value);
  void flush();

 private:
  enum class Type : uint8_t { begin = 1, end, instant, counter };
  using Interned = std::unordered_map<std::string, uint64_t>;

  Track describe(Track parent, std::string_view name, int rank, bool counter);
  void event(Type type, Track track, Time time, std::string_view name,
             const nlohmann::ordered_json& arguments, int64_t value = 0);
  void emit(const std::string& packet);

  TraceWriter::ByteSink sink_;
  std::string buffer_;
  Track last_track_ = kRoot;
  Interned event_names_;
  Interned argument_names_;
  bool started_ = false;
};

}  // namespace rdmatrace
