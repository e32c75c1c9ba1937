// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/live_view.h"

#include <unistd.h>

#include "base/console.h"
#include "base/files.h"
#include "reports/text/text_report.h"

namespace rdmatrace {

using namespace std::chrono_literals;

void LiveView::update() {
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
