// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/merger.h"

#include <algorithm>

namespace rdmatrace {

void Merger::add(const rt_prefix& prefix, Event event) {
  if (!waiting_.empty() && event.time() < waiting_.back().time) runs_.push_back(waiting_.size());
  waiting_.push_back({event.time(), prefix, words_.size()});
  const auto* first = reinterpret_cast<const uint64_t*>(event.bytes().data());
  words_.insert(words_.end(), first, first + event.bytes().size() / sizeof(uint64_t));
}

// Each source is nearly in order already, so merging its runs is much less work than sorting.
void Merger::sort() {
  const auto earlier = [](const Waiting& a, const Waiting& b) { return a.time < b.time; };
  runs_.insert(runs_.begin(), 0);
  const auto start = [&](size_t run) {
    return run < runs_.size() ? waiting_.begin() + static_cast<ptrdiff_t>(runs_[run])
                              : waiting_.end();
  };
  for (size_t width = 1; width < runs_.size(); width *= 2) {
    for (size_t run = 0; run + width < runs_.size(); run += 2 * width)
      std::inplace_merge(start(run), start(run + width), start(run + 2 * width), earlier);
  }
  runs_.clear();
}

void Merger::release(Time watermark, const Receiver& receiver) {
  sort();
  leaving_.clear();
  leaving_words_.clear();
  leaving_.swap(waiting_);
  leaving_words_.swap(words_);
  for (const Waiting& next : leaving_) {
    auto& header = *reinterpret_cast<rt_header*>(&leaving_words_[next.offset]);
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
