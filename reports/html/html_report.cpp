// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/html/html_report.h"

#include "analyzers/findings/phase_names.h"
#include "base/json.h"
#include "reports/html/page_files.h"
#include "reports/html/timeline_json.h"
#include "reports/json/json_report.h"
#include "reports/json/latency_json.h"
#include "reports/text/text_report.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

// What the text report says of a finding and the JSON report does not.
void add_explanations(Json& listed, const std::vector<Finding>& findings,
                      const std::vector<Timeline>& timelines) {
  constexpr std::array kStyles{"fact", "timed", "cause", "likely_cause", "frame"};
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    Json details = Json::array();
    for (const Detail& detail : finding.details) {
      details.push_back({{"style", kStyles.at(static_cast<size_t>(detail.style))},
                         {"text", detail.text},
                         {"time", microseconds(detail.time)}});
    }
    Json moments = Json::array();
    const auto add_moment = [&, start = timelines.at(finding.trace).start](Time begin, Time end) {
      moments.push_back({microseconds(begin - start), microseconds(end - start)});
    };
    if (finding.moments.empty()) add_moment(finding.begin, finding.end);
    for (const auto& [begin, end] : finding.moments) add_moment(begin, end);
    listed.at(i)["details"] = std::move(details);
    listed.at(i)["moments"] = std::move(moments);
  }
}

// Two inputs may have one name.
template <typename T>
void add_trace_numbers(Json& listed, const std::vector<T>& items) {
  for (size_t i = 0; i < items.size(); ++i) listed.at(i)["trace"] = items[i].trace;
}

void add_latency_over_time(Json& listed, const LatencyReport& latency) {
  for (size_t i = 0; i < latency.queues.size(); ++i) {
    const QueueLatency& queue = latency.queues[i];
    Json& entry = listed.at("queues").at(i);
    entry["spent_text"] = delay_text(queue.delay);
    entry["told_by_host"] = queue.told_by_host;
    Json& points = entry["points"] = Json::array();
    for (const Traffic::Point& point : queue.points)
      points.push_back({microseconds(point.time), stages_json(point.stages)});
  }
  for (size_t i = 0; i < latency.slowest.size(); ++i)
    listed.at("slowest").at(i)["spent_text"] = delay_text(latency.slowest[i].delay);
  add_trace_numbers(listed.at("queues"), latency.queues);
  add_trace_numbers(listed.at("slowest"), latency.slowest);
}

// As in the text report. A browser would hide some characters, and let others reorder the line.
void make_printable(Json& json) {
  if (json.is_string()) {
    json = printable(json.get_ref<const std::string&>());
  } else if (json.is_structured()) {
    for (Json& part : json) make_printable(part);
  }
}

Json page_data(const Report& report, const std::vector<Timeline>& timelines) {
  Json data = report_object(report);
  for (const auto& [key, findings] : {std::pair{"findings", &report.findings},
                                      {"known", &report.known},
                                      {"recovered", &report.recovered}}) {
    add_explanations(data.at(key), *findings, timelines);
    add_trace_numbers(data.at(key), *findings);
  }
  add_trace_numbers(data.at("resets"), report.resets);
  add_trace_numbers(data.at("reset_loops"), report.reset_loops);
  add_trace_numbers(data.at("tests"), report.tests);
  add_latency_over_time(data.at("latency"), report.latency);
  for (size_t i = 0; i < report.reset_loops.size(); ++i) {
    Json& texts = data.at("reset_loops").at(i)["growth"] = Json::array();
    for (const auto& growth : report.reset_loops[i].growth) texts.push_back(growth_text(growth));
  }
  for (const auto& [phase, name] : phase_names()) data["phase_names"][std::string(phase)] = name;
  data["selected_test"] = report.test;
  for (size_t i = 0; i < report.traces.size(); ++i) {
    const Clock& clock = report.traces[i].clock;
    Json& trace = data.at("traces").at(i);
    trace["command"] = report.traces[i].machine.command;
    trace["clock_base"] = clock.base;
    trace["shift"] =
        microseconds(timelines.at(i).start + clock.offset - timelines.at(clock.base).start);
    trace["timeline"] = timeline_json(timelines[i]);
  }
  make_printable(data);
  return data;
}

// Without a '<', text can neither open a tag nor end the element that holds it.
void append_as_text(std::string& page, std::string_view text, std::string_view less_than,
                    std::string_view ampersand) {
  for (const char c : text) {
    if (c == '<' || c == '&') {
      page += c == '<' ? less_than : ampersand;
    } else {
      page += c;
    }
  }
}

}  // namespace

std::string html_report(Report report, const std::vector<Timeline>& timelines) {
  // The timeline shows them.
  report.teardowns.clear();
  std::string page;
  // Only our own markup is searched for marks, never what has been put in.
  std::string_view rest = page_markup();
  const auto copy_up_to = [&](std::string_view mark) {
    const size_t at = rest.find(mark);
    page += rest.substr(0, at);
    rest = rest.substr(at).substr(mark.size());
  };
  copy_up_to("@STYLE@");
  page += page_style();
  copy_up_to("@TEXT@");
  append_as_text(page, text_report(report, false), "&lt;", "&amp;");
  copy_up_to("@DATA@");
  append_as_text(page,
                 page_data(report, timelines).dump(-1, ' ', true, Json::error_handler_t::replace),
                 "\\u003c", "&");
  copy_up_to("@SCRIPT@");
  page += page_script();
  page += rest;
  return page;
}

}  // namespace rdmatrace
