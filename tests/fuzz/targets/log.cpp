// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The parser of text logs, through to the reports.
#include "analyzers/model/plugins.h"
#include "base/error.h"
#include "logs/console.h"
#include "logs/events.h"
#include "logs/overlap.h"
#include "tests/fuzz/targets/reports.h"
#include "tests/fuzz/targets/targets.h"

namespace rdmatrace::fuzz {

int run_log(std::string_view input) {
  std::vector<TextLog> logs;
  try {
    logs = read_logs(std::string(input), "input", known_wordings());
  } catch (const Error&) {
    return -1;
  }
  if (logs.empty()) return -1;
  std::vector<TextLog*> all;
  all.reserve(logs.size());
  for (TextLog& log : logs) all.push_back(&log);
  join_overlapping(all);
  std::erase_if(logs, [](const TextLog& log) { return log.lines.empty(); });
  // Each takes a model of its own, and two show how they relate.
  if (takes_turns && logs.size() > 2) logs.resize(2);
  Reports reports(input);
  for (const TextLog& log : logs) {
    Model& model = reports.add_trace();
    log_events(log, [&](Event event) { model.push(event); });
  }
  if (takes_turns && input.size() % 16 != 0) return reports.finish();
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

// Whole, and in pieces that are short enough for libFuzzer.
Inputs log_seeds() {
  constexpr size_t kPiece = 700;
  Inputs seeds;
  for (const std::string& sample : files_in("logs/samples")) {
    if (!takes_turns) seeds.push_back(sample);
    for (size_t at = 0; takes_turns && at < sample.size(); at += kPiece / 2)
      seeds.push_back(sample.substr(sample.rfind('\n', at) + 1, kPiece));
  }
  return seeds;
}

}  // namespace rdmatrace::fuzz
