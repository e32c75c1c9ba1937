// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/address_map.h"

#include <algorithm>
#include <bit>

namespace rdmatrace {
namespace {

constexpr Address kSmallAddresses = 0x10000;

}  // namespace

bool AddressMap::is_plain(Address address) {
  const bool one_byte_repeated = address == (address & 0xff) * 0x0101'0101'0101'0101;
  return address < kSmallAddresses || address > ~Address{0xfff} || one_byte_repeated ||
         address >> 16 == 0xdead'0000'0000;
}

void AddressMap::widen_pages(uint32_t page_size) {
  if (std::has_single_bit(page_size) && page_size <= kSmallAddresses) page_mask_ |= page_size - 1;
}

void AddressMap::add(Address first, uint64_t length) {
  // A range of all memory, or the way from null to the kernel, would pin every address in it.
  constexpr uint64_t kLongest = uint64_t{1} << 40;
  if (length > kLongest || length > ~first) length = 0;
  if (length <= 1 && is_plain(first)) return;
  Address& last = wanted_[first & ~Address{0xfff}];
  last = std::max(last, first + length);
}

void AddressMap::settle() {
  for (auto next = wanted_.begin(); next != wanted_.end();) {
    const Address first = next->first & ~page_mask_;
    Address last = next->second | page_mask_;
    // Neighbouring pages stay neighbours.
    for (++next; next != wanted_.end() && (next->first & ~page_mask_) <= std::max(last, last + 1);
         ++next) {
      last = std::max(last, next->second | page_mask_);
    }
    // An MR that starts at 0 is addressed by offsets.
    ranges_[first] = {last, first < kSmallAddresses ? 0 : place(first, last)};
  }
  wanted_.clear();
}

uint64_t AddressMap::place(Address first, Address last) {
  Address& next = first >> 63 != 0 ? next_high_ : next_low_;
  const uint64_t shift = next - first;
  next += last - first + 1 + (page_mask_ + 1);
  return shift;
}

const AddressMap::Range* AddressMap::find(Address address) const {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin() || std::prev(after)->second.last < address) return nullptr;
  return &std::prev(after)->second;
}

Address AddressMap::replace(Address address) {
  if (is_plain(address)) return address;
  if (const Range* range = find(address)) return address + range->shift;
  const Address first = address & ~page_mask_;
  const Range range{first | page_mask_, place(first, first | page_mask_)};
  ranges_[first] = range;
  return address + range.shift;
}

}  // namespace rdmatrace
