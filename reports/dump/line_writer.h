// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstring>
#include <utility>
#include <vector>

namespace rdmatrace {

// Writes straight into a buffer's spare room; fmt's appends cost several times as much.
class LineWriter {
 public:
  // How values were last written. Most fields have only a few, in a trace of millions of lines.
  class Memory {
    friend class LineWriter;
    static constexpr int kBits = 11;
    struct Entry {
      uint64_t value;
      uint32_t place;  // 0 while it is free
      uint32_t size;
      std::array<char, 48> text;
    };
    std::vector<Entry> entries_ = std::vector<Entry>(size_t{1} << kBits);
  };

  LineWriter(fmt::memory_buffer& out, Memory& memory)
      : out_(out),
        entries_(memory.entries_.data()),
        at_(out.data() + out.size()),
        end_(out.data() + out.capacity()) {}

  void finish() { out_.resize(written()); }

  // Repeats what `write` wrote for that value in that place, or else calls it. Places start at 1.
  template <typename Write>
  [[gnu::always_inline]] void repeat_or(uint32_t place, uint64_t value, Write write) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uint64_t hash = (value ^ uint64_t{place} << 48) * kGoldenRatio;
    Memory::Entry& entry = entries_[hash >> (64 - Memory::kBits)];
    if (entry.value == value && entry.place == place) [[likely]] {
      make_room(entry.text.size());
      std::memcpy(std::exchange(at_, at_ + entry.size), entry.text.data(), entry.text.size());
      return;
    }
    const size_t start = written();
    write();
    const size_t size = written() - start;
    if (size > entry.text.size()) return;
    entry.value = value;
    entry.place = place;
    entry.size = size;
    std::memcpy(entry.text.data(), out_.data() + start, size);
  }

  [[gnu::always_inline]] void put(std::string_view text) {
    if (text.empty()) return;
    make_room(text.size());
    std::memcpy(std::exchange(at_, at_ + text.size()), text.data(), text.size());
  }

  template <int Base = 10, typename Integer>
  void number(Integer value) {
    make_room(kLongestNumber);
    at_ = std::to_chars(at_, end_, value, Base).ptr;
  }

  // Of a value below 1000.
  void three_digits(size_t value) {
    static constexpr auto kDigits = [] {
      std::array<char, 3000> digits{};
      for (size_t at = 0, number = 0; number < 1000; ++number) {
        for (const size_t digit : {number / 100, number / 10 % 10, number % 10})
          digits[at++] = static_cast<char>('0' + digit);
      }
      return digits;
    }();
    put({&kDigits[3 * value], 3});
  }

 private:
  static constexpr size_t kLongestNumber = 24;

  size_t written() const { return at_ - out_.data(); }

  [[gnu::always_inline]] void make_room(size_t size) {
    if (size > static_cast<size_t>(end_ - at_)) grow(size);
  }

  [[gnu::noinline]] void grow(size_t size) {
    finish();
    out_.reserve(out_.size() + size);
    at_ = out_.data() + out_.size();
    end_ = out_.data() + out_.capacity();
  }

  fmt::memory_buffer& out_;
  Memory::Entry* entries_;
  char* at_;
  char* end_;
};

}  // namespace rdmatrace
