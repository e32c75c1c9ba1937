// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/trace_files.h"

#include "traces/events/event.h"
#include "traces/events/schema.h"

namespace rdmatrace::test {

Strings bytes_of(const Events& events) {
  Strings all;
  for (const OwnedEvent& event : events) {
    all.emplace_back(event.view().bytes().data(), event.view().bytes().size());
  }
  return all;
}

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

}  // namespace rdmatrace::test
