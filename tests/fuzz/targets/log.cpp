// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The parser of text logs, through to the reports.
#include "analyzers/model/plugins.h"
#include "base/error.h"
#include "logs/console.h"
#include "logs/events.h"
#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"

namespace rdmatrace::fuzz {

int run_log(std::string_view input) {
  std::vector<TextLog> logs;
  try {
    logs = read_logs(input, "input", known_wordings());
  } catch (const Error&) {
    return -1;
  }
  if (logs.empty()) return -1;
  Reports reports;
  for (const TextLog& log : logs) {
    Model& model = reports.add_trace();
    log_events(log, [&](Event event) { model.push(event); });
  }
  // And as a console's log beside a trace, for which the first log stands in.
  const EventSource trace = [&](const EventSink& sink) { log_events(logs.front(), sink); };
  const TraceLog held(trace);
  if (std::optional<TraceLog::Fit> fit = held.fit(logs.back())) {
    Model& model = reports.add_trace();
    held.merge(trace, logs.back(), std::move(*fit),
               "console")([&](Event event) { model.push(event); });
  }
  return reports.finish();
}

Inputs log_seeds() { return files_in("logs/samples"); }

}  // namespace rdmatrace::fuzz
