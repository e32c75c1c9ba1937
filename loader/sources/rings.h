// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <list>

#include "base/files.h"
#include "bpf/interface.h"
#include "traces/events/event.h"

namespace rdmatrace {

// One ring for control events, which keeps them in their exact order, and several for I/O events,
// so that a flood takes no room from the former and busy CPUs seldom share a lock.
class Rings {
 public:
  using Reader = std::function<void(const rt_prefix&, Event)>;

  // `size` is the control ring's. The I/O rings have up to twice that together.
  Rings(size_t size, bool io, Reader reader);

  int control_map() const { return rings_.front().map.get(); }
  // An array of rings; a CPU uses the one at its number modulo their count.
  int io_map() const { return io_map_.get(); }
  uint32_t io_count() const { return rings_.size() - 1; }

  // Returns the time before which no further event can come.
  Time drain();

 private:
  struct Ring {
    explicit Ring(size_t bytes);

    size_t size;
    Fd map;
    Mapping consumer;
    Mapping producer;  // a page with its position, then the data
    Time complete_until{};
  };

  bool read(Ring& ring);

  Reader reader_;
  std::list<Ring> rings_;
  Fd io_map_;
};

}  // namespace rdmatrace
