// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/timeline/timeline.h"

#include <algorithm>
#include <utility>

namespace rdmatrace {

void SpanStore::add(Span span, const SpanLabel& label) {
  span.end = std::max(span.begin, span.end);
  // Failures and gaps stay however short they are, until a flood of them would fill the store.
  const bool notable =
      label.outcome != SpanLabel::Outcome::done || label.layer == SpanLabel::Layer::gap;
  span.spared = notable && spared_ < limit_ / 4;
  if (span.spared) {
    ++spared_;
  } else if (dropped_ != 0 && span.end - span.begin <= longest_dropped_) {
    ++dropped_;
    return;
  }
  span.label = number_of(label);
  spans_.push_back(span);
  if (spans_.size() > limit_) drop_shorter_half();
}

uint16_t SpanStore::number_of(const SpanLabel& label) {
  constexpr size_t kMaxLabels = 4096;
  if (const auto known = numbers_.find(label); known != numbers_.end()) return known->second;
  const SpanLabel kept = labels_.size() < kMaxLabels
                             ? label
                             : SpanLabel{label.layer, label.phase, "(not named)", label.outcome};
  const auto [entry, added] = numbers_.try_emplace(kept, labels_.size());
  if (added) labels_.push_back(kept);
  return entry->second;
}

void SpanStore::drop_shorter_half() {
  const auto rank = [](const Span& span) { return std::pair(span.spared, span.end - span.begin); };
  const auto middle = spans_.begin() + static_cast<ptrdiff_t>(spans_.size() / 2);
  std::nth_element(spans_.begin(), middle, spans_.end(),
                   [&](const Span& a, const Span& b) { return rank(a) > rank(b); });
  longest_dropped_ = std::max(longest_dropped_, middle->end - middle->begin);
  dropped_ += spans_.end() - middle;
  spans_.erase(middle, spans_.end());
}

void MrSeries::add(Time time, uint64_t mrs, uint32_t device_limit) {
  const Sample sample{time, mrs, mrs, mrs, device_limit};
  const auto share = [](const Sample& s) {
    return static_cast<double>(s.high) / (s.limit != 0 ? s.limit : UINT32_MAX);
  };
  if (samples_.empty() || share(sample) > share(peak_)) peak_ = sample;
  if (!samples_.empty() && samples_.back().last == mrs && samples_.back().limit == device_limit) {
    return;
  }
  append(sample);
  while (samples_.size() > limit_) {
    step_ *= 2;
    for (const Sample& old : std::exchange(samples_, {})) append(old);
  }
}

void MrSeries::append(const Sample& sample) {
  if (samples_.empty() || samples_.back().time / step_ != sample.time / step_) {
    samples_.push_back(sample);
    return;
  }
  Sample& merged = samples_.back();
  merged = {merged.time, std::min(merged.low, sample.low), std::max(merged.high, sample.high),
            sample.last, sample.limit};
}

void LogExcerpt::add(Line line) {
  if (first_.size() < limit_ / 4) {
    first_.push_back(std::move(line));
    return;
  }
  newest_.push_back(std::move(line));
  if (first_.size() + newest_.size() <= limit_) return;
  newest_.pop_front();
  ++dropped_;
}

}  // namespace rdmatrace
