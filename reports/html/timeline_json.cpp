// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/html/timeline_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/json.h"

namespace rdmatrace {
namespace {

// Long lists are text, "1,2,3": as JSON values they would take several times the memory.
void append_numbers(std::string& list, std::initializer_list<int64_t> numbers) {
  for (const int64_t number : numbers) {
    if (!list.empty()) list += ',';
    list += fmt::format_int(number).c_str();
  }
}

// A span is five numbers: begin since the previous begin, length, label, QP, time in the driver.
Json lanes_json(const Timeline& timeline) {
  std::vector<std::vector<const Span*>> by_lane(timeline.lanes.size());
  for (const Span& span : timeline.spans.spans()) by_lane[span.lane].push_back(&span);
  Json lanes = Json::array();
  for (size_t i = 0; i < by_lane.size(); ++i) {
    // An enclosing span comes first, so that it is drawn underneath.
    std::stable_sort(by_lane[i].begin(), by_lane[i].end(), [](const Span* a, const Span* b) {
      return a->begin != b->begin ? a->begin < b->begin : a->end > b->end;
    });
    std::string list;
    int64_t previous = 0;
    for (const Span* span : by_lane[i]) {
      const int64_t begin = microseconds(span->begin - timeline.start);
      append_numbers(list, {begin - std::exchange(previous, begin),
                            microseconds(span->end - timeline.start) - begin, span->label,
                            span->qp_num, microseconds(span->in_driver)});
    }
    constexpr std::array kRoles{"recording", "controller", "target", "owner"};
    const Lane& lane = timeline.lanes[i];
    lanes.push_back({{"role", kRoles.at(static_cast<size_t>(lane.role))},
                     {"group", lane.group},
                     {"name", lane.name},
                     {"queue", lane.queue},
                     {"spans", std::move(list)}});
  }
  return lanes;
}

Json labels_json(const SpanStore& spans) {
  constexpr std::array kLayers{"life", "operation", "call", "mark", "gap"};
  constexpr std::array kOutcomes{"done", "failed", "open"};
  Json labels = Json::array();
  for (const SpanLabel& label : spans.labels()) {
    labels.push_back({{"layer", kLayers.at(static_cast<size_t>(label.layer))},
                      {"phase", label.phase},
                      {"text", label.text},
                      {"outcome", kOutcomes.at(static_cast<size_t>(label.outcome))},
                      {"note", label.note},
                      {"driver_function", label.driver_function}});
  }
  return labels;
}

// A sample is five numbers: time since the previous one, low, high, last, limit.
Json mrs_json(const Timeline& timeline) {
  Json devices = Json::array();
  for (const auto& [device, series] : timeline.mrs) {
    std::string list;
    int64_t previous = 0;
    for (const MrSeries::Sample& sample : series.samples()) {
      const int64_t time = microseconds(sample.time - timeline.start);
      append_numbers(list, {time - std::exchange(previous, time), static_cast<int64_t>(sample.low),
                            static_cast<int64_t>(sample.high), static_cast<int64_t>(sample.last),
                            sample.limit});
    }
    devices.push_back({{"device", device},
                       {"exact", series.exact},
                       {"peak", series.peak().high},
                       {"peak_time", microseconds(series.peak().time - timeline.start)},
                       {"limit", series.peak().limit},
                       {"samples", std::move(list)}});
  }
  return devices;
}

// A stretch is three numbers: begin, end, rise.
Json tracks_json(const Timeline& timeline) {
  Json tracks = Json::array();
  for (const Track& track : timeline.tracks) {
    std::string list;
    for (const auto& [begin, end, rise] : track.stretches) {
      append_numbers(list, {microseconds(begin - timeline.start),
                            microseconds(end - timeline.start), static_cast<int64_t>(rise)});
    }
    tracks.push_back(
        {{"device", track.device}, {"name", track.name}, {"stretches", std::move(list)}});
  }
  return tracks;
}

Json log_json(const Timeline& timeline) {
  Json lines = Json::array();
  const auto add = [&](const auto& part) {
    for (const LogExcerpt::Line& line : part) {
      lines.push_back(
          {microseconds(line.time - timeline.start), line.stamp, line.level, line.text});
    }
  };
  add(timeline.log.first());
  add(timeline.log.newest());
  return {{"lines", std::move(lines)},
          {"dropped", timeline.log.dropped()},
          {"dropped_after", timeline.log.first().size()}};
}

}  // namespace

int64_t microseconds(Duration time) {
  return std::chrono::floor<std::chrono::microseconds>(time).count();
}

Json timeline_json(const Timeline& timeline) {
  return {{"start", microseconds(timeline.start)},
          {"length", microseconds(timeline.end - timeline.start)},
          {"labels", labels_json(timeline.spans)},
          {"lanes", lanes_json(timeline)},
          {"dropped_spans", timeline.spans.dropped()},
          {"longest_dropped", microseconds(timeline.spans.longest_dropped())},
          {"mrs", mrs_json(timeline)},
          {"tracks", tracks_json(timeline)},
          {"log", log_json(timeline)}};
}

}  // namespace rdmatrace
