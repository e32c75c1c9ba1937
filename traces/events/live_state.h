// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>

#include "traces/events/event.h"

namespace rdmatrace {

// Keeps the events that still describe the machine, so that a new segment can repeat them.
class LiveState {
 public:
  void observe(Event event);
  // In the order in which they first came.
  void replay(const EventSink& sink) const;
  // The places in the observed stream, counted from 0, of the events that it takes to get here.
  void each_place(const std::function<void(uint64_t)>& visit) const;
  size_t bytes() const { return bytes_; }

 private:
  struct Key {
    uint16_t type;
    uint64_t subject;
    std::string detail = {};
    auto operator<=>(const Key&) const = default;
  };
  struct Kept {
    uint64_t first;
    uint64_t last;
    OwnedEvent event;
  };

  void keep(Key key, Event event);
  void drop(uint16_t type, uint64_t subject);
  void forget_objects_on(Address device);
  void forget(const event::Gone& gone);

  std::map<Key, Kept> kept_;
  uint64_t observed_ = 0;
  uint64_t test_ = 0;  // the sequence of the last marker
  size_t bytes_ = 0;
};

}  // namespace rdmatrace
