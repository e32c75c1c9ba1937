// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <set>
#include <string>

#include "analyzers/analysis.h"

namespace rdmatrace {

// Prints each finished reset and each new finding while recording. These are provisional: later
// events may put a finding under another, or clear it.
class LiveView {
 public:
  // Unless a report is to be made from `trace`, it need not keep the timings that were shown.
  LiveView(const Analysis& analysis, TraceAnalysis& trace, bool keep_timings)
      : analysis_(analysis), trace_(trace), keep_timings_(keep_timings) {}

  void tell_pinning();
  void update();
  // Looks at once, and also at findings that have only just begun.
  void catch_up() { look(Duration::min()); }
  // Prints what `top` would show, once a snapshot has had the time to come in.
  void show_status_soon();
  // Those of the findings that stood at the last look.
  const std::set<std::string>& kinds() const { return kinds_; }

 private:
  void look(Duration min_age);

  const Analysis& analysis_;
  TraceAnalysis& trace_;
  bool keep_timings_;
  size_t timings_seen_ = 0;
  std::set<std::string> shown_;
  std::set<std::string> kinds_;
  std::map<std::string, std::string> pinning_;
  Time next_look_{};
  std::optional<Time> status_due_;
};

}  // namespace rdmatrace
