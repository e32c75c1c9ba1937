// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "logs/log.h"
#include "traces/events/event.h"

namespace rdmatrace {

// A log as a trace of its own. Its settings, in the scope "log", tell the model what it is.
void log_events(const TextLog& log, const EventSink& sink);

OwnedEvent log_setting(Time time, std::string_view scope, std::string_view key,
                       std::string_view value);
// Tells what the times of the lines behind it are worth.
void describe_clock(const TextLog& log, std::string_view scope, Time time, const EventSink& sink);
void line_events(const TextLog::Line& line, std::string_view scope, Time time,
                 const EventSink& sink);

}  // namespace rdmatrace
