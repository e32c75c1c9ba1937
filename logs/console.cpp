// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/console.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "logs/events.h"

namespace rdmatrace {

TraceLog::TraceLog(const EventSource& trace) {
  bool measured = false;
  trace([&](Event event) {
    if (!first_) first_ = event.time();
    last_ = std::max(last_, event.time());
    ended_ |= event.type() == RT_EVENT_end;
    if (const auto* log = event.as<event::Log>()) {
      lines_.push_back(
          {event.time(), to_time(log->log_time_ns), std::string(trim(event.text(log->text)))});
      if (!measured) offset_ = event.time() - to_time(log->log_time_ns);
    } else if (const auto* clock = event.as<event::Clock>()) {
      offset_ = event.time() - to_time(clock->log_time_ns);
      measured = true;
    } else if (const auto* loss = event.as<event::Loss>()) {
      lost_lines_ |= loss->probe == 0 && loss->cause != RT_LOSS_PROBES_OFF;
    } else if (const auto* environment = event.as<event::Environment>()) {
      release_ = event.text(environment->release);
    }
  });
}

std::optional<TraceLog::Fit> TraceLog::fit(const TextLog& log) const {
  return log.clock == LogClock::boot ? fit_by_stamps(log) : fit_by_text(log);
}

// Two boots do not log the same text in the same microsecond.
std::optional<TraceLog::Fit> TraceLog::fit_by_stamps(const TextLog& log) const {
  if (!offset_) return std::nullopt;
  std::multimap<Duration, std::string_view> held;
  for (const Line& line : lines_) held.emplace(line.log_time, line.text);
  const Duration last_held = held.empty() ? Duration(-1) : held.rbegin()->first;
  Fit fit;
  size_t lacking = 0;
  for (const TextLog::Line& line : log.lines) {
    const Time time = line.time + *offset_;
    auto [same, end] = held.equal_range(line.time);
    if (same != end) {
      const auto has_it = [&](const auto& entry) {
        return contains(entry.second, line.text.substr(0, 16));
      };
      fit.shared += std::any_of(same, end, has_it) ? 1 : 0;
    } else if (time < *first_) {
      ++fit.earlier;
    } else {
      // The recorder may have died before it had read the last lines.
      const bool unread = line.time > last_held && time + std::chrono::seconds(1) > last_;
      lacking += unread ? 0 : 1;
      if (unread || lost_lines_) fit.lines.emplace_back(time, line);
    }
  }
  const std::string release = log.release();
  const bool plausible =
      !ended_ && lacking == 0 && !fit.lines.empty() && (release.empty() || release == release_);
  return fit.shared != 0 || plausible ? std::optional(fit) : std::nullopt;
}

// Without the kernel's stamps, the log must run through the trace's lines in their order.
std::optional<TraceLog::Fit> TraceLog::fit_by_text(const TextLog& log) const {
  std::map<std::string_view, std::vector<size_t>> places;
  for (size_t i = 0; i < lines_.size(); ++i) places[lines_[i].text].push_back(i);
  struct Run {
    size_t first = 0;
    size_t length = 0;
    size_t next_held = 0;
  };
  Run best;
  Run run;
  for (size_t i = 0; i < log.lines.size(); ++i) {
    const auto found = places.find(log.lines[i].text);
    if (found == places.end()) {
      run = {i + 1, 0, 0};
      continue;
    }
    auto place = std::lower_bound(found->second.begin(), found->second.end(), run.next_held);
    if (place == found->second.end()) {
      run = {i, 0, 0};
      place = found->second.begin();
    }
    run = {run.first, run.length + 1, *place + 1};
    if (run.length > best.length) best = run;
  }
  // Any two boots have some lines in common.
  constexpr size_t kConvincing = 3;
  if (best.length < kConvincing) return std::nullopt;
  const size_t end = best.first + best.length;
  const Duration offset = lines_[best.next_held - 1].time - log.lines[end - 1].time;
  Fit fit{best.length, best.first, {}};
  for (size_t i = end; i < log.lines.size(); ++i) {
    // The trace would have had a line from well within its time.
    const Time time = log.lines[i].time + offset;
    if (log.clock == LogClock::wall && time + log.resolution + std::chrono::minutes(1) < last_)
      return std::nullopt;
    fit.lines.emplace_back(std::max(time, last_), log.lines[i]);
  }
  return fit;
}

EventSource TraceLog::merge(EventSource trace, const TextLog& log, Fit fit,
                            const std::string& name) const {
  return [trace = std::move(trace), fit = std::move(fit), name, last = last_,
          clock = TextLog{log.clock, log.resolution, {}, {}, log.texts}](const EventSink& sink) {
    auto next = fit.lines.begin();
    std::optional<Time> now;
    const auto add_line = [&] {
      now = std::max(*now + Duration(1), next->first);
      line_events(next++->second, "console", *now, sink);
    };
    trace([&](Event event) {
      while (now && next != fit.lines.end() && next->first < event.time()) add_line();
      sink(event);
      if (!now) {
        const auto tell = [&](std::string_view key, const std::string& value) {
          sink(log_setting(event.time(), "console", key, value).view());
        };
        tell("file", name);
        tell("matched_by", clock.clock == LogClock::boot ? "stamps" : "text");
        tell("shared_lines", std::to_string(fit.shared));
        tell("earlier_lines", std::to_string(fit.earlier));
        tell("added_lines", std::to_string(fit.lines.size()));
        tell("alone_after_ns", std::to_string(last.count()));
      }
      now = std::max(now.value_or(Time()), event.time());
    });
    if (!now) return;
    describe_clock(clock, "console", *now, sink);
    while (next != fit.lines.end()) add_line();
  };
}

}  // namespace rdmatrace
