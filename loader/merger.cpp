// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/merger.h"

#include <algorithm>
#include <utility>

namespace rdmatrace {

void Merger::add(const rt_prefix& prefix, Event event) {
  waiting_.push_back({event.time(), prefix, words_.size()});
  const auto* first = reinterpret_cast<const uint64_t*>(event.bytes().data());
  words_.insert(words_.end(), first, first + event.bytes().size() / sizeof(uint64_t));
}

void Merger::release(Time watermark, const Receiver& receiver) {
  std::vector<Waiting> waiting = std::exchange(waiting_, {});
  std::vector<uint64_t> words = std::exchange(words_, {});
  const auto earlier = [](const Waiting& a, const Waiting& b) { return a.time < b.time; };
  if (!std::is_sorted(waiting.begin(), waiting.end(), earlier)) {
    std::stable_sort(waiting.begin(), waiting.end(), earlier);
  }
  for (const Waiting& next : waiting) {
    auto& header = *reinterpret_cast<rt_header*>(&words[next.offset]);
    if (next.time > watermark) {
      add(next.prefix, Event(header));
      continue;
    }
    if (next.time < released_) header.flags |= RT_LATE;
    released_ = std::max(released_, next.time);
    receiver(next.prefix, header);
  }
}

}  // namespace rdmatrace
