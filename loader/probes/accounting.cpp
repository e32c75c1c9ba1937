// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/accounting.h"

namespace rdmatrace {
namespace {

SkipCounter::Bounds skips_in(const HookAccount::Reading& reading, size_t phase) {
  const uint64_t hits = reading.profile[phase].hits;
  return {static_cast<int64_t>(hits - reading.after.runs[phase]),
          static_cast<int64_t>(hits - reading.before.runs[phase])};
}

}  // namespace

OwnedEvent loss_event(rt_loss_cause cause, Hook hook, uint64_t count, Time since) {
  Builder<event::Loss> loss;
  loss->cause = cause;
  loss->probe = index_of(hook);
  loss->count = count;
  loss->since_ns = since.count();
  return loss;
}

// Hits that are under way while we read must not look skipped: so the start takes the largest
// difference possible, and later readings the smallest.
void SkipCounter::start(Bounds skipped, Time now) {
  reported_ = skipped.most;
  clear_until_ = now;
}

SkipCounter::Skips SkipCounter::settle(Bounds skipped, Time now) {
  // A hit can be caught between the kernel's count and ours, so a skip must show twice.
  const int64_t certain = std::min(skipped.least, std::exchange(last_least_, skipped.least));
  const Skips skips{static_cast<uint64_t>(std::max<int64_t>(certain - reported_, 0)), clear_until_};
  reported_ = std::max(reported_, certain);

  // Under load a skip can hide between the bounds for several readings. Only a reading that leaves
  // no room for an unreported one moves the start of the next range.
  while (!ceilings_.empty() && ceilings_.back().most >= skipped.most) ceilings_.pop_back();
  ceilings_.push_back({now, skipped.most});
  for (; !ceilings_.empty() && ceilings_.front().most <= reported_; ceilings_.pop_front())
    clear_until_ = ceilings_.front().time;
  return skips;
}

void HookAccount::start(const Reading& reading, Time now) {
  since_ = now;
  first_ = last_ = reading.after;
  for (size_t phase = 0; phase < 2; ++phase) {
    skips_[phase].start(skips_in(reading, phase), now);
    missed_[phase] = reading.profile[phase].missed;
  }
}

void HookAccount::settle(const Reading& reading, Time now, bool final, const Post& post) {
  const auto report = [&](rt_loss_cause cause, uint64_t count) {
    if (count != 0) post(loss_event(cause, hook_, count, since_));
  };
  const rt_hook_counters& counters = reading.after;
  report(RT_LOSS_RING_FULL, counters.ring_full - last_.ring_full);
  report(RT_LOSS_MAP_FULL, counters.map_full - last_.map_full);
  for (size_t phase = 0; phase < 2; ++phase) {
    const Tracefs::Profile& profile = reading.profile[phase];
    const SkipCounter::Skips skips = skips_[phase].settle(skips_in(reading, phase), now);
    if (skips.count != 0) post(loss_event(RT_LOSS_RECURSION, hook_, skips.count, skips.since));
    // The kernel zeroes this counter whenever it arms the probe again.
    if (profile.missed < missed_[phase]) missed_[phase] = 0;
    report(phase == 0 ? RT_LOSS_RECURSION : RT_LOSS_MISSED_RETURN, profile.missed - missed_[phase]);
    missed_[phase] = profile.missed;
  }
  // On fexit a hook may have no program at its entry.
  const size_t counting = counters.runs[0] == 0 ? 1 : 0;
  const uint64_t calls = counters.runs[counting] - first_.runs[counting];
  if (counters.suppressed != last_.suppressed || (final && calls != 0)) {
    Builder<event::Hits> hits;
    hits->probe = index_of(hook_);
    hits->symbol = symbol_;
    hits->calls = calls;
    hits->suppressed = counters.suppressed - first_.suppressed;
    post(std::move(hits));
  }
  last_ = counters;
  since_ = now;
}

}  // namespace rdmatrace
