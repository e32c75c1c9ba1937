// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <list>
#include <memory>

#include "bpf/interface.h"
#include "loader/files.h"

struct ring_buffer;

namespace rdmatrace {

class Rings {
 public:
  using Reader = std::function<void(const rt_prefix&, Event)>;

  Rings(std::initializer_list<int> maps, Reader reader);
  Rings(const Rings&) = delete;
  Rings& operator=(const Rings&) = delete;

  // Returns the time before which no further event can come.
  Time drain();

 private:
  struct Ring {
    Ring(Rings& rings, int map);

    Rings& owner;
    Mapping consumer;
    Mapping producer;
    Time complete_until{};
    uint64_t goal = 0;
    size_t budget = 0;
  };

  static int on_record(void* context, void* data, size_t size);

  Reader reader_;
  std::list<Ring> rings_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> buffer_;
};

}  // namespace rdmatrace
