// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>

#include "analyzers/model/types.h"

namespace rdmatrace {

// Finds the MRs that hold an address range, without looking at those that lie elsewhere.
class RangeIndex {
 public:
  // An MR's range, PD and key must not change in between.
  void add(const MrPtr& mr);
  void remove(const MrPtr& mr);

  // The newest of that PD, or else of any, that holds the whole range; null if none does.
  MrPtr covering(const Device& device, Address pd, uint64_t iova, uint64_t length) const;

 private:
  using Age = std::tuple<Time, uint32_t, Address>;
  // A process may register one buffer any number of times.
  struct SameRange {
    std::map<Age, MrPtr> all;
    std::set<std::pair<Address, Age>> by_pd;
  };
  // By device, the bits in the length, address and length. So an MR that holds an address begins
  // within a known distance before it.
  using Range = std::tuple<const Device*, unsigned, uint64_t, uint64_t>;

  static Range range_of(const Mr& mr);
  static Age age_of(const Mr& mr) { return {mr.born, mr.rkey, mr.address}; }

  std::map<Range, SameRange> ranges_;
};

}  // namespace rdmatrace
