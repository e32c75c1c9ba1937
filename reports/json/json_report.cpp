// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/json/json_report.h"

#include <fmt/format.h>

#include "analyzers/findings/phrases.h"
#include "base/json.h"
#include "reports/json/latency_json.h"

namespace rdmatrace {
namespace {

template <typename T, typename Convert>
Json array_of(const std::vector<T>& items, Convert convert) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(convert(item));
  return array;
}

Json active_json(const TraceSummary::Active& active) {
  const auto user_json = [](const TraceSummary::Active::User& user) {
    return Json{{"name", user.owner.name}, {"pid", user.owner.pid}, {"qps", user.qps}};
  };
  return {{"known", active.known},
          {"devices", active.devices},
          {"consumers", array_of(active.consumers, user_json)},
          {"sessions", active.sessions},
          {"qps", active.qps},
          {"sends", active.sends},
          {"receives", active.receives}};
}

Json trace_json(const Report& report, const TraceSummary& trace) {
  Json json{{"file", trace.file},
            {"kernel", trace.machine.release},
            {"arch", trace.machine.arch},
            {"host", trace.machine.host},
            {"page_size", trace.machine.page_size},
            {"events", trace.events},
            {"lost", trace.lost()},
            {"complete", trace.ended && !trace.damaged() &&
                             !(trace.end && trace.end->reason == RT_END_DISK_FULL)},
            {"source", trace.log_only ? "log" : "trace"},
            {"notes", trace.notes},
            {"seconds", seconds(trace.span)},
            {"losses", Json(trace.losses)},
            {"excerpt", !trace.cuts.empty()},
            {"devices", array_of(trace.devices, [](const TraceSummary::DeviceLine& device) {
               return Json{
                   {"name", device.name}, {"driver", device.driver}, {"firmware", device.firmware}};
             })}};
  if (!trace.log_only)
    json["ended_by"] = trace.end ? name_of(Meaning::end_reason, trace.end->reason) : "cut-off";
  if (!trace.log_only) {
    json["active"] = active_json(trace.active);
    json["light"] = trace.light;
    json["pinned"] = Json(trace.pinning);
  }
  if (trace.clock.connections != 0) {
    json["clock"] = {{"relative_to", report.traces[trace.clock.base].file},
                     {"offset_seconds", -seconds(trace.clock.offset)},
                     {"uncertainty_seconds", seconds(trace.clock.uncertainty)},
                     {"connections", trace.clock.connections}};
  }
  return json;
}

Json finding_json(const Report& report, const Finding& finding) {
  Json causes = Json::array();
  for (const Detail& detail : finding.details) {
    if (detail.style == Detail::Style::cause || detail.style == Detail::Style::likely_cause) {
      causes.push_back({{"text", detail.text}, {"certain", detail.style == Detail::Style::cause}});
    }
  }
  Json runs = Json::array();
  for (const auto& [run, seen] : finding.runs)
    runs.push_back({{"test", seen.test}, {"variant", seen.variant}, {"count", seen.count}});
  return {{"kind", finding.kind},
          {"severity", finding.severity == Severity::error ? "error" : "warning"},
          {"title", finding.title},
          {"count", finding.count},
          {"tests", finding.tests},
          {"facts", finding.facts},
          {"causes", causes},
          {"consequences", finding.consequences},
          {"consequence_kinds", finding.consequence_kinds},
          {"evidence", finding.evidence},
          {"advice", finding.advice},
          {"file", report.traces[finding.trace].file},
          {"signature", finding.signature},
          {"runs", runs}};
}

Json timing_json(const Report& report, const Timing& timing) {
  Json phases = Json::object();
  for (const auto& [name, time] : timing.phases) phases[std::string(name)] = seconds(time);
  return {{"controller", timing.subject},     {"queues", timing.queues},
          {"seconds", seconds(timing.total)}, {"phases", phases},
          {"operation", timing.kind},         {"start_seconds", seconds(timing.start)},
          {"failed", timing.failed},          {"file", report.traces[timing.trace].file}};
}

Json loop_json(const Report& report, const ResetLoop& loop) {
  Json phases = Json::object();
  for (const Spread& spread : loop.spreads) {
    phases[std::string(spread.name)] = {{"min", seconds(spread.min)},
                                        {"median", seconds(spread.median)},
                                        {"max", seconds(spread.max)}};
  }
  return {{"controller", loop.controller},
          {"file", report.traces[loop.trace].file},
          {"resets", loop.resets},
          {"phases", phases},
          {"histogram", array_of(loop.histogram,
                                 [](const ResetLoop::Bucket& bucket) {
                                   return Json{{"from", seconds(bucket.from)},
                                               {"to", seconds(bucket.to)},
                                               {"resets", bucket.resets}};
                                 })},
          {"outliers", array_of(loop.outliers,
                                [](const ResetLoop::Outlier& outlier) {
                                  return Json{{"reset", outlier.number},
                                              {"seconds", seconds(outlier.total)},
                                              {"phase", outlier.phase},
                                              {"excess_seconds", seconds(outlier.excess)}};
                                })},
          {"growth", array_of(loop.growth, [](const ResetLoop::Growth& growth) {
             return Json{{"what", growth.what}, {"first", growth.first}, {"last", growth.last}};
           })}};
}

Json test_json(const Report& report, const TestRow& row) {
  return {{"test", row.run.test},
          {"run", row.run.number},
          {"variant", row.run.variant},
          {"status", row.run.status},
          {"reason", row.run.reason},
          {"start_seconds", seconds(row.start)},
          {"seconds", seconds(row.duration)},
          {"findings", Json(row.findings)},
          {"known", Json(row.known)},
          {"recovered", Json(row.recovered)},
          {"file", report.traces[row.trace].file}};
}

Json check_json(const CheckResult& check) {
  constexpr std::array kStatus{"found", "clean", "not_checked"};
  return {{"kind", check.kind},
          {"status", kStatus.at(static_cast<size_t>(check.status))},
          {"reason", check.reason},
          {"clean_up_to_cut", check.clean_up_to_cut},
          {"seen_under", check.seen_under}};
}

Json file_json(const FileNote& file) {
  constexpr std::array kFates{"read", "repeated", "skipped", "unread"};
  return {{"file", file.name},
          {"status", kFates.at(static_cast<size_t>(file.fate))},
          {"reason", file.reason}};
}

Json object_with(const Report& report, const std::vector<Timing>& resets,
                 const std::vector<Timing>& teardowns) {
  const auto all = [&](const auto& items, auto convert) {
    return array_of(items, [&](const auto& item) { return convert(report, item); });
  };
  return {{"version", 1},
          {"traces", all(report.traces, trace_json)},
          {"findings", all(report.findings, finding_json)},
          {"recovered", all(report.recovered, finding_json)},
          {"known", all(report.known, finding_json)},
          {"tests", all(report.tests, test_json)},
          {"checks", array_of(report.checks, check_json)},
          {"resets", all(resets, timing_json)},
          {"teardowns", all(teardowns, timing_json)},
          {"reset_loops", all(report.reset_loops, loop_json)},
          {"latency", latency_json(report)},
          {"files", array_of(report.files, file_json)}};
}

void append_json(std::string& text, const Json& value, std::string_view line_start) {
  // A trace's text need not be UTF-8.
  for (const char letter : value.dump(2, ' ', true, Json::error_handler_t::replace)) {
    if (letter == '\n') {
      text += line_start;
    } else {
      text += letter;
    }
  }
}

}  // namespace

Json report_object(const Report& report) {
  return object_with(report, report.resets, report.teardowns);
}

// A long reset loop has too many timings to hold them all as JSON values at once.
std::string json_report(const Report& report) {
  std::string text = "{";
  const Json object = object_with(report, {}, {});
  for (const auto& [key, value] : object.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.size() == 1 ? "" : ",", key);
    const auto* timings = key == "resets"      ? &report.resets
                          : key == "teardowns" ? &report.teardowns
                                               : nullptr;
    if (timings == nullptr || timings->empty()) {
      append_json(text, value, "\n  ");
      continue;
    }
    for (const Timing& timing : *timings) {
      text += &timing == timings->data() ? "[\n    " : ",\n    ";
      append_json(text, timing_json(report, timing), "\n    ");
    }
    text += "\n  ]";
  }
  text += "\n}\n";
  return text;
}

}  // namespace rdmatrace
