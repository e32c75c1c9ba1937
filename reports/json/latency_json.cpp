// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/json/latency_json.h"

#include "base/json.h"
#include "base/text.h"

namespace rdmatrace {

std::string stage_key(rt_stage stage) {
  constexpr std::array kKeys{"wire", "command", "backing_device"};
  return kKeys.at(stage);
}

double exact_seconds(Duration time) { return static_cast<double>(time.count()) / 1e9; }

Json figures_json(const LatencyFigures& figures) {
  return {{"requests", figures.requests},
          {"median_seconds", exact_seconds(figures.median)},
          {"p99_seconds", exact_seconds(figures.p99)},
          {"max_seconds", exact_seconds(figures.max)}};
}

Json stages_json(const StageFigures& stages) {
  Json json = Json::object();
  for (const rt_stage stage : kStagesInOrder)
    json[stage_key(stage)] = stages[stage] ? figures_json(*stages[stage]) : Json();
  return json;
}

Json latency_json(const Report& report) {
  Json json{{"queues", Json::array()},
            {"slowest", Json::array()},
            {"complete", !report.latency.has_unlisted_queues}};
  for (const QueueLatency& queue : report.latency.queues) {
    json["queues"].push_back({{"queue", queue.queue},
                              {"device", queue.device},
                              {"requests", queue.requests},
                              {"bytes", queue.bytes},
                              {"stages", stages_json(queue.stages)},
                              {"time_spent", delay_name(queue.delay)},
                              {"file", report.traces[queue.trace].file}});
  }
  for (const SlowRequest& slow : report.latency.slowest) {
    json["slowest"].push_back({{"queue", slow.queue},
                               {"stage", stage_key(slow.stage)},
                               {"start_seconds", seconds(slow.request.begin)},
                               {"seconds", exact_seconds(slow.request.took)},
                               {"bytes", slow.request.length},
                               {"time_spent", delay_name(slow.delay)},
                               {"meanwhile", slow.meanwhile},
                               {"file", report.traces[slow.trace].file}});
  }
  return json;
}

}  // namespace rdmatrace
