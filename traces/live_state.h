// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "traces/event.h"

namespace rdmatrace {

// Keeps the events that still describe the machine, so that a new segment can repeat them.
class LiveState {
 public:
  void observe(Event event);
  // In the order in which they first came.
  void replay(const EventSink& sink) const;
  size_t bytes() const { return bytes_; }

 private:
  struct Key {
    uint16_t type;
    uint64_t subject;
    std::string detail = {};
    auto operator<=>(const Key&) const = default;
  };
  struct Kept {
    uint64_t order;
    OwnedEvent event;
  };

  void keep(Key key, Event event);
  void drop(uint16_t type, uint64_t subject);
  void forget(const event::Gone& gone);

  std::map<Key, Kept> kept_;
  uint64_t next_order_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rdmatrace
