// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Events, and their way through a trace file.
#pragma once

#include "tests/unit/support/expect.h"
#include "traces/events/event.h"

namespace rdmatrace::test {

using Events = std::vector<OwnedEvent>;

template <typename T>
std::vector<const T*> all_of_type(const Events& events) {
  std::vector<const T*> found;
  for (const OwnedEvent& event : events) {
    if (const T* typed = event.view().as<T>()) found.push_back(typed);
  }
  return found;
}

std::string write_trace(const Events& events, size_t events_per_chunk = SIZE_MAX,
                        size_t segment_size = SIZE_MAX);
Events read_trace(const std::string& bytes);
Events scrubbed(const Events& events);

}  // namespace rdmatrace::test
