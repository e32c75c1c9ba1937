// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// For the tests of the file format.
#pragma once

#include <algorithm>
#include <bit>

#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {

constexpr bool kBigEndian = std::endian::native == std::endian::big;

// Files as another release or machine would write them, built without TraceWriter.
class ForeignFile {
 public:
  explicit ForeignFile(bool big_endian = kBigEndian) : big_endian_(big_endian) {}

  std::string number(uint64_t value, size_t size) const {
    std::string bytes;
    for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
    if (big_endian_) std::reverse(bytes.begin(), bytes.end());
    return bytes;
  }

  void add(uint16_t type, std::string body, uint16_t hook = 0) {
    body.resize((body.size() + 7) / 8 * 8);
    events_ += number(100, 8) + number(type, 2) + number(32 + body.size(), 2) + number(hook, 2) +
               number(RT_ENTRY, 2) + number(11, 4) + number(12, 4) + number(13, 4) + number(14, 4);
    events_ += body;
  }

  void add_raw(const std::string& bytes) { events_ += bytes; }

  void declare(uint16_t type, uint16_t size, const std::string& fields) {
    add(1, number(type, 2) + number(size, 2) + number(0, 4) + number(48, 2) +
               number(fields.size(), 2) + number(0, 4) + fields);
  }

  Events read() const {
    ChunkPacker packer;
    const auto chunk = packer.pack({0, true, big_endian_}, events_);
    return read_trace(file_header().append(chunk.data(), chunk.size()));
  }

 private:
  bool big_endian_;
  std::string events_;
};

Strings bytes_of(const Events& events);

// Event i happens at nanosecond i.
Events ticks(int first, int last);

std::vector<size_t> chunk_starts(const std::string& trace);

// Runs of ticks as "first-last", and the other events by name.
std::string outline(const Events& events);

}  // namespace rdmatrace::test
