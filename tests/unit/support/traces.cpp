// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/traces.h"

#include <sstream>

#include "analyzers/scrubbing/log_names.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace::test {

std::string write_trace(const Events& events, size_t events_per_chunk, size_t segment_size) {
  std::string bytes;
  TraceWriter writer([&](std::span<const char> more) { bytes.append(more.data(), more.size()); },
                     segment_size);
  for (size_t i = 0; i < events.size(); ++i) {
    writer.write(events[i].view());
    if ((i + 1) % events_per_chunk == 0) writer.flush();
  }
  writer.flush();
  return bytes;
}

Events read_trace(const std::string& bytes) {
  std::istringstream stream(bytes);
  TraceReader reader(stream, "made-up.bin");
  Events events;
  while (const std::optional<Event> event = reader.next()) events.emplace_back(*event);
  return events;
}

Events scrubbed(const Events& events) {
  Scrubber scrubber;
  for (const OwnedEvent& event : events) study_with_wordings(scrubber, event.view());
  scrubber.settle();
  Events result;
  for (const OwnedEvent& event : events) result.push_back(scrubber.scrub(event.view()));
  return result;
}

}  // namespace rdmatrace::test
