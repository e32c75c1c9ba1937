// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/writer.h"

#include <bit>

#include "traces/events/schema.h"

namespace rdmatrace {

TraceWriter::TraceWriter(ByteSink sink, size_t segment_size)
    : sink_(std::move(sink)), segment_size_(segment_size) {
  sink_(file_header());
}

void TraceWriter::write(Event event) {
  // With very many live objects, segments grow so that repeating them stays a small share.
  if (segment_bytes_ == 0 || segment_bytes_ >= std::max(segment_size_, 8 * live_.bytes())) {
    start_segment(event.time());
  }
  add(event, event.time());
  segment_bytes_ += event.bytes().size();
  live_.observe(event);
}

void TraceWriter::start_segment(Time time) {
  flush();
  starts_segment_ = true;
  segment_bytes_ = 0;
  for (const EventSchema& schema : all_schemas()) add(describe(schema).view(), time);
  live_.replay([&](Event event) {
    rt_header& header = add(event, time);
    header.flags = RT_RESTATED | RT_EXISTING;
    header.call = 0;
  });
}

rt_header& TraceWriter::add(Event event, Time time) {
  constexpr size_t kChunkTarget = size_t{512} << 10;
  if (chunk_.bytes().size() >= kChunkTarget) flush();
  rt_header& header = chunk_.append(event);
  // Differences compress far better than times.
  header.time = time.count() - previous_time_;
  previous_time_ = time.count();
  return header;
}

void TraceWriter::flush() {
  if (chunk_.empty()) return;
  sink_(packer_.pack({sequence_++, starts_segment_, std::endian::native == std::endian::big},
                     chunk_.bytes()));
  chunk_.clear();
  previous_time_ = 0;
  starts_segment_ = false;
}

}  // namespace rdmatrace
