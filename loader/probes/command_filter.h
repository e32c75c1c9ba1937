// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>
#include <string>

#include "traces/events/event.h"

namespace rdmatrace {

// An adapter's Ethernet side sends firmware commands all the time. Of those outside any traced
// call, this passes on only the failed, the slow, and the first of each sort that a process sends.
class CommandFilter {
 public:
  static constexpr Duration kSlow = std::chrono::milliseconds(100);

  // Takes every event, in order. `nested` matters only for a command's entry.
  void take(Event event, bool nested, const EventSink& sink);

 private:
  bool is_first_of_process(const event::FirmwareCommand& command);
  void release(uint32_t call, Time now, const EventSink& sink);

  std::map<uint32_t, event::FirmwareCommand> held_;  // by call
  std::set<std::pair<std::string, uint32_t>> of_processes_;
};

}  // namespace rdmatrace
