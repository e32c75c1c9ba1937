// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/accounting.h"

namespace rdmatrace {

OwnedEvent loss_event(rt_loss_cause cause, Hook hook, uint64_t count, Time since) {
  Builder<event::Loss> loss;
  loss->cause = cause;
  loss->probe = index_of(hook);
  loss->count = count;
  loss->since_ns = since.count();
  return loss;
}

// The kernel counts a hit even when it skips the program because another is running on that CPU,
// and not every kernel counts the skips. Hits that are under way while we read must not look
// skipped: so the start takes the largest difference possible, and later readings the smallest.
void HookAccount::start(const Reading& reading, Time now) {
  since_ = now;
  first_ = last_ = reading.after;
  for (size_t phase = 0; phase < 2; ++phase) {
    unrun_[phase] = static_cast<int64_t>(reading.profile[phase].hits - reading.before.runs[phase]);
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
    const auto unrun = static_cast<int64_t>(profile.hits - counters.runs[phase]);
    // A hit can be caught between the kernel's count and ours, so a skip must show twice.
    const int64_t certain = std::min(unrun, std::exchange(last_unrun_[phase], unrun));
    if (certain > unrun_[phase]) {
      report(RT_LOSS_RECURSION, certain - std::exchange(unrun_[phase], certain));
    }
    // The kernel zeroes this counter whenever it arms the probe again.
    if (profile.missed < missed_[phase]) missed_[phase] = 0;
    report(phase == 0 ? RT_LOSS_RECURSION : RT_LOSS_MISSED_RETURN, profile.missed - missed_[phase]);
    missed_[phase] = profile.missed;
  }
  if (counters.suppressed != last_.suppressed || (final && counters.runs[0] != first_.runs[0])) {
    Builder<event::Hits> hits;
    hits->probe = index_of(hook_);
    hits->symbol = symbol_;
    hits->calls = counters.runs[0] - first_.runs[0];
    hits->suppressed = counters.suppressed - first_.suppressed;
    post(std::move(hits));
  }
  last_ = counters;
  since_ = now;
}

}  // namespace rdmatrace
