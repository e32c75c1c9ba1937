// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// repeat_trace EVENTS <recording >longer: plays a recording again and again, to time its readers.
// The recording should end with the objects that it began with.
#include <algorithm>
#include <iostream>

#include "base/error.h"
#include "base/strings.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace {
namespace {

bool happens_once(Event event) {
  switch (event.type()) {
    case RT_EVENT_environment:
    case RT_EVENT_symbol:
    case RT_EVENT_probe:
    case RT_EVENT_driver_op:
    case RT_EVENT_module:
    case RT_EVENT_inventory:
    case RT_EVENT_hits: return true;
    default: return event.has(RT_EXISTING);
  }
}

void shift(rt_header& header, uint64_t nanoseconds, uint32_t calls) {
  header.time += nanoseconds;
  if (header.call != 0) header.call += calls;
  if (header.type == RT_EVENT_log) reinterpret_cast<event::Log&>(header).log_time_ns += nanoseconds;
  if (header.type == RT_EVENT_clock)
    reinterpret_cast<event::Clock&>(header).log_time_ns += nanoseconds;
  if (header.type == RT_EVENT_loss) reinterpret_cast<event::Loss&>(header).since_ns += nanoseconds;
}

uint64_t repeat(uint64_t wanted) {
  std::vector<OwnedEvent> events;
  uint32_t calls = 0;
  TraceReader reader(std::cin, "stdin");
  while (const auto event = reader.next()) {
    events.emplace_back(*event);
    calls = std::max(calls, event->header().call);
  }
  OwnedEvent end = std::move(events.back());
  events.pop_back();
  if (events.empty() || end.view().type() != RT_EVENT_end)
    throw Error("the recording is cut off", "record it again");
  const uint64_t span = end.header().time - events.front().header().time;

  TraceWriter writer([](std::span<const char> bytes) {
    std::cout.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  });
  uint64_t written = 1;
  for (;;) {
    for (OwnedEvent& event : events) {
      writer.write(event.view());
      shift(event.header(), span, calls);
    }
    written += events.size();
    std::erase_if(events, [](const OwnedEvent& event) { return happens_once(event.view()); });
    if (written >= wanted || events.empty()) break;
    shift(end.header(), span, 0);
  }
  writer.write(end.view());
  writer.flush();
  return written;
}

}  // namespace
}  // namespace rdmatrace

int main(int argc, char** argv) {
  const auto wanted = rdmatrace::parse_number<uint64_t>(argc == 2 ? argv[1] : "");
  if (!wanted) {
    std::cerr << "usage: repeat_trace EVENTS <recording >longer\n";
    return 2;
  }
  try {
    std::cerr << rdmatrace::repeat(*wanted) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "repeat_trace: " << error.what() << '\n';
    return 2;
  }
  return std::cout.flush() ? 0 : 2;
}
