// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/events.h"

#include <algorithm>

namespace rdmatrace {

OwnedEvent log_setting(Time time, std::string_view scope, std::string_view key,
                       std::string_view value) {
  Builder<event::Setting> setting(time);
  setting.set(&event::Setting::scope, scope)
      .set(&event::Setting::key, key)
      .set(&event::Setting::value, value);
  return setting;
}

void describe_clock(const TextLog& log, std::string_view scope, Time time, const EventSink& sink) {
  sink(log_setting(time, scope, "clock", kLogClocks.at(static_cast<size_t>(log.clock))).view());
  sink(log_setting(time, scope, "resolution_ns", std::to_string(log.resolution.count())).view());
}

// Most forms do not tell the facility, so every line counts as the kernel's.
void line_events(const TextLog::Line& line, std::string_view scope, Time time,
                 const EventSink& sink) {
  if (line.blur)
    sink(log_setting(time, scope, "blur_ns", std::to_string(line.blur->count())).view());
  Builder<event::Log> event(time);
  event->log_time_ns = line.time.count();
  event->level = line.level;
  sink(event.set(&event::Log::text, line.text).view());
}

void log_events(const TextLog& log, const EventSink& sink) {
  const Duration origin = log.clock == LogClock::boot ? Duration() : log.lines.front().time;
  Time time = log.lines.front().time - origin;
  sink(Builder<event::Environment>(time).set(&event::Environment::release, log.release()).view());
  describe_clock(log, "log", time, sink);
  if (!log.host.empty()) sink(log_setting(time, "log", "host", log.host).view());
  // No two lines share a time, so that times tell their order.
  for (const TextLog::Line& line : log.lines) {
    time = std::max(time, line.time - origin);
    line_events(line, "log", time, sink);
    time += Duration(1);
  }
  sink(Builder<event::End>(time).view());
}

}  // namespace rdmatrace
