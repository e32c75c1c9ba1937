// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/command_filter.h"

#include <algorithm>

namespace rdmatrace {

bool CommandFilter::is_first_of_process(const event::FirmwareCommand& command) {
  return command.by_process != 0 &&
         of_processes_.emplace(text_of(command.adapter), command.command).second;
}

// The stream stays in the order of its times.
void CommandFilter::release(uint32_t call, Time now, const EventSink& sink) {
  event::FirmwareCommand command = held_.extract(call).mapped();
  command.held_ns = std::max(now - time_of(command), Duration()).count();
  command.header.time += command.held_ns;
  sink(Event(command.header));
}

void CommandFilter::take(Event event, bool nested, const EventSink& sink) {
  // Calls are numbered as they begin, so the first is the oldest.
  while (!held_.empty() && event.time() - time_of(held_.begin()->second) >= kSlow)
    release(held_.begin()->first, event.time(), sink);

  const uint32_t call = event.header().call;
  if (const auto* command = event.as<event::FirmwareCommand>();
      command != nullptr && !nested && !is_first_of_process(*command)) {
    held_.emplace(call, *command);
    return;
  }
  if (held_.contains(call)) {
    const auto* answer = event.as<event::FirmwareAnswer>();
    if (answer == nullptr || answer->result == 0) {
      held_.erase(call);
      return;
    }
    release(call, event.time(), sink);
  }
  sink(event);
}

}  // namespace rdmatrace
