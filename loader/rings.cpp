// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/rings.h"

#include <bpf/libbpf.h>

#include "traces/error.h"

namespace rdmatrace {
namespace {

uint64_t ring_position(const Mapping& page) {
  return __atomic_load_n(page.as<unsigned long>(), __ATOMIC_ACQUIRE);
}

}  // namespace

Rings::Ring::Ring(Rings& rings, int map)
    : owner(rings),
      consumer(map, system_page_size()),
      producer(map, system_page_size(), system_page_size()) {}

Rings::Rings(std::initializer_list<int> maps, Reader reader)
    : reader_(std::move(reader)), buffer_(nullptr, ring_buffer__free) {
  for (const int map : maps) {
    Ring& ring = rings_.emplace_back(*this, map);
    const bool first = !buffer_;
    if (first) buffer_.reset(ring_buffer__new(map, on_record, &ring, nullptr));
    if (!buffer_ || (!first && ring_buffer__add(buffer_.get(), map, on_record, &ring) != 0)) {
      throw Error("cannot map the event rings: " + error_text(errno), "try a smaller --ring-size");
    }
  }
}

int Rings::on_record(void* context, void* data, size_t /*size*/) {
  Ring& ring = *static_cast<Ring*>(context);
  const auto* prefix = static_cast<const rt_prefix*>(data);
  const Event event(*reinterpret_cast<const rt_header*>(prefix + 1));
  ring.complete_until = std::max(ring.complete_until, event.time());
  ring.owner.reader_(*prefix, event);
  // libbpf would otherwise never return from a flood.
  return --ring.budget == 0 ? -EAGAIN : 0;
}

// A CPU that stalls between reserving and submitting holds back its whole ring. Only a ring that
// has been read up to where it stood a moment ago is known to be complete until that moment.
Time Rings::drain() {
  constexpr size_t kEventsPerDrain = 1 << 18;
  const Time now = monotonic_now();
  for (Ring& ring : rings_) {
    ring.goal = ring_position(ring.producer);
    ring.budget = kEventsPerDrain;
  }
  ring_buffer__consume(buffer_.get());
  Time complete = now;
  for (Ring& ring : rings_) {
    if (ring_position(ring.consumer) >= ring.goal) ring.complete_until = now;
    complete = std::min(complete, ring.complete_until);
  }
  return complete;
}

}  // namespace rdmatrace
