// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/live_view.h"

#include <unistd.h>

#include "base/console.h"
#include "base/files.h"
#include "reports/status/status_text.h"
#include "reports/text/text_report.h"

namespace rdmatrace {

using namespace std::chrono_literals;

void LiveView::tell_pinning() {
  for (const auto& [module, outcome] : trace_.model().recording.pinning()) {
    if (std::exchange(pinning_[module], outcome) != outcome)
      write_stderr("rdmatrace: " + text_pinning(module, outcome) + "\n");
  }
}

void LiveView::show_status_soon() { status_due_ = monotonic_now() + 300ms; }

void LiveView::update() {
  tell_pinning();
  if (status_due_ && trace_.model().feed.now() >= *status_due_) {
    status_due_.reset();
    write_stderr(status_text(status_of(trace_.model(), analysis_.verdicts().findings)));
  }
  for (; timings_seen_ < trace_.timings().size(); ++timings_seen_) {
    const Timing& timing = trace_.timings()[timings_seen_];
    if (timing.kind == "reset") write_stderr("rdmatrace: " + text_timing(timing));
  }
  if (!keep_timings_) {
    trace_.forget_timings();
    timings_seen_ = 0;
  }
  // A moment's wait lets the consequences and the log lines come in.
  if (monotonic_now() >= next_look_) look(500ms);
}

void LiveView::look(Duration min_age) {
  const Time start = monotonic_now();
  kinds_.clear();
  for (const Finding& finding : analysis_.verdicts().findings) {
    if (trace_.model().feed.now() - finding.begin < min_age) continue;
    kinds_.merge(finding.kinds());
    if (shown_.insert(finding.kind + finding.signature).second) {
      write_stderr(text_finding(finding, wants_colour(STDERR_FILENO)));
    }
  }
  // However much there is to conclude, most of the time stays with draining the rings.
  const Time end = monotonic_now();
  next_look_ = end + std::max<Duration>(250ms, 20 * (end - start));
}

}  // namespace rdmatrace
