// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/rings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace rdmatrace {
namespace {

// One thread reads them all, and falls behind long before this many locks are busy.
constexpr uint32_t kMaxIoRings = 16;

Error ring_error() {
  return {"cannot make the event rings: " + error_text(errno),
          "Linux 5.10 or later with CONFIG_BPF_SYSCALL is needed; or try a smaller --ring-size"};
}

Fd make_ring(size_t size) {
  Fd map(bpf_map_create(BPF_MAP_TYPE_RINGBUF, "rdmatrace", 0, 0, size, nullptr));
  if (!map) throw ring_error();
  return map;
}

}  // namespace

// The kernel repeats the data behind its end. A page of that holds any record that wraps around.
Rings::Ring::Ring(size_t bytes)
    : size(std::max(bytes, system_page_size())),
      map(make_ring(size)),
      consumer(map.get(), system_page_size(), 0, true),
      producer(map.get(), size + 2 * system_page_size(), system_page_size()) {}

Rings::Rings(size_t size, bool io, Reader reader) : reader_(std::move(reader)) {
  rings_.emplace_back(size);
  const uint32_t count = io ? std::min<uint32_t>(libbpf_num_possible_cpus(), kMaxIoRings) : 1;
  for (uint32_t index = 0; index < count; ++index) {
    const int ring =
        rings_.emplace_back(io ? std::min(size, 2 * size / std::bit_ceil(count)) : 0).map.get();
    if (index == 0) {
      bpf_map_create_opts options{};
      options.sz = sizeof(options);
      options.inner_map_fd = ring;
      io_map_ = Fd(bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "rdmatrace", sizeof(index),
                                  sizeof(ring), count, &options));
    }
    if (!io_map_ || bpf_map_update_elem(io_map_.get(), &index, &ring, BPF_ANY) != 0)
      throw ring_error();
  }
}

// libbpf's reader would never return from a flood. This one stops where the ring stood when it
// began, and says whether it got there.
bool Rings::read(Ring& ring) {
  const char* data = ring.producer.as<const char>() + system_page_size();
  auto* consumed = ring.consumer.as<unsigned long>();
  const unsigned long goal = __atomic_load_n(ring.producer.as<unsigned long>(), __ATOMIC_ACQUIRE);
  for (unsigned long position = *consumed; position != goal;) {
    const char* record = data + (position & (ring.size - 1));
    const uint32_t length =
        __atomic_load_n(reinterpret_cast<const uint32_t*>(record), __ATOMIC_ACQUIRE);
    if ((length & BPF_RINGBUF_BUSY_BIT) != 0) return false;
    // The programs discard nothing, and send whole words.
    const auto* prefix = reinterpret_cast<const rt_prefix*>(record + BPF_RINGBUF_HDR_SZ);
    const Event event(*reinterpret_cast<const rt_header*>(prefix + 1));
    ring.complete_until = std::max(ring.complete_until, event.time());
    reader_(*prefix, event);
    position += BPF_RINGBUF_HDR_SZ + length;
    __atomic_store_n(consumed, position, __ATOMIC_RELEASE);
  }
  return true;
}

// A CPU that stalls between reserving and submitting holds back its whole ring. Only a ring that
// has been read up to where it stood a moment ago is known to be complete until that moment.
Time Rings::drain() {
  const Time now = monotonic_now();
  Time complete = now;
  for (Ring& ring : rings_) {
    if (read(ring)) ring.complete_until = std::max(ring.complete_until, now);
    complete = std::min(complete, ring.complete_until);
  }
  return complete;
}

}  // namespace rdmatrace
