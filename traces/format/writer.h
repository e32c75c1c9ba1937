// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <span>

#include "traces/events/event.h"
#include "traces/events/live_state.h"
#include "traces/format/chunk.h"

namespace rdmatrace {

// Turns events into the bytes of a trace file. It only ever appends.
class TraceWriter {
 public:
  using ByteSink = std::function<void(std::span<const char>)>;
  static constexpr size_t kSegmentSize = size_t{32} << 20;

  explicit TraceWriter(ByteSink sink, size_t segment_size = kSegmentSize);

  void write(Event event);
  // Closes the open chunk. What was not flushed is not in the file.
  void flush();
  // Restates the live objects, so that the file can be read from here without what came before.
  void start_segment(Time time);

 private:
  rt_header& add(Event event, Time time);

  ByteSink sink_;
  size_t segment_size_;
  ChunkPacker packer_;
  LiveState live_;
  EventBuffer chunk_;
  uint64_t sequence_ = 0;
  uint64_t previous_time_ = 0;
  size_t segment_bytes_ = 0;
  bool starts_segment_ = false;
};

}  // namespace rdmatrace
