// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Puts a console's log together with the trace of the same boot.
#pragma once

#include <optional>

#include "logs/log.h"
#include "traces/events/event.h"

namespace rdmatrace {

using EventSource = std::function<void(const EventSink&)>;

// What a trace holds of the kernel log.
class TraceLog {
 public:
  explicit TraceLog(const EventSource& trace);

  struct Fit {
    size_t shared = 0;  // 0: it is only assumed to be of this boot
    size_t earlier = 0;
    std::vector<std::pair<Time, TextLog::Line>> lines;  // that the trace lacks, on its clock
  };

  // Nothing if the log is not of this boot, as far as one can tell.
  std::optional<Fit> fit(const TextLog& log) const;
  // The trace with those lines among its events. Settings in the scope "console" tell of them.
  EventSource merge(EventSource trace, const TextLog& log, Fit fit, const std::string& name) const;

 private:
  struct Line {
    Time time;
    Duration log_time;
    std::string text;
  };

  std::optional<Fit> fit_by_stamps(const TextLog& log) const;
  std::optional<Fit> fit_by_text(const TextLog& log) const;

  std::vector<Line> lines_;
  std::string release_;
  std::optional<Time> first_;
  Time last_{};
  std::optional<Duration> offset_;  // add it to the log's times
  bool ended_ = false;
  bool lost_lines_ = false;
};

}  // namespace rdmatrace
