// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>

#include "traces/events/event.h"

namespace rdmatrace {

// Moves addresses to made-up pages. They keep their order and their offset in the page, and within
// a range that was added as one, their distance. Nothing else of them can be worked out again.
class AddressMap {
 public:
  // Null, small numbers, error pointers and poison: they mean something, and stay.
  static bool is_plain(Address address);

  void widen_pages(uint32_t page_size);
  void add(Address first, uint64_t length = 1);
  // Ends the adding.
  void settle();

  bool knows(Address address) const { return find(address) != nullptr; }
  Address replace(Address address);

 private:
  struct Range {
    Address last;
    uint64_t shift;
  };

  const Range* find(Address address) const;
  uint64_t place(Address first, Address last);

  uint64_t page_mask_ = 0xfff;
  std::map<Address, Address> wanted_;  // first to last
  std::map<Address, Range> ranges_;    // by first
  // No kernel or process has these, so they show that they are made up.
  Address next_low_ = 0x0000'feed'0000'0000;
  Address next_high_ = 0xfeed'0000'0000'0000;
};

}  // namespace rdmatrace
