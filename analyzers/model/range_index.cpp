// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/range_index.h"

#include <bit>

namespace rdmatrace {

RangeIndex::Range RangeIndex::range_of(const Mr& mr) {
  return {mr.device.get(), std::bit_width(mr.length), mr.iova, mr.length};
}

void RangeIndex::add(const MrPtr& mr) {
  SameRange& same = ranges_[range_of(*mr)];
  same.all[age_of(*mr)] = mr;
  same.by_pd.emplace(mr->pd, age_of(*mr));
}

void RangeIndex::remove(const MrPtr& mr) {
  const auto same = ranges_.find(range_of(*mr));
  if (same == ranges_.end()) return;
  same->second.all.erase(age_of(*mr));
  same->second.by_pd.erase({mr->pd, age_of(*mr)});
  if (same->second.all.empty()) ranges_.erase(same);
}

MrPtr RangeIndex::covering(const Device& device, Address pd, uint64_t iova, uint64_t length) const {
  const auto rank = [&](const Mr& mr) { return std::pair(mr.pd == pd, age_of(mr)); };
  MrPtr best;
  for (unsigned bits = std::bit_width(length); bits <= 64; ++bits) {
    const uint64_t longest = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
    const auto end = ranges_.upper_bound({&device, bits, iova, UINT64_MAX});
    for (auto range = ranges_.lower_bound({&device, bits, iova - std::min(iova, longest), 0});
         range != end; ++range) {
      const SameRange& same = range->second;
      MrPtr newest = same.all.rbegin()->second;
      if (length > newest->length || iova - newest->iova > newest->length - length) continue;
      const auto behind = same.by_pd.upper_bound({pd, {Time::max(), 0, 0}});
      if (behind != same.by_pd.begin() && std::prev(behind)->first == pd)
        newest = same.all.at(std::prev(behind)->second);
      if (!best || rank(*newest) > rank(*best)) best = newest;
    }
  }
  return best;
}

}  // namespace rdmatrace
