// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/status/status_json.h"

#include "base/json.h"
#include "base/text.h"
#include "reports/json/latency_json.h"

namespace rdmatrace {
namespace {

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json device_status_json(const Status::Device& device) {
  Json ports = Json::array();
  for (const auto& [port, state] : device.ports)
    ports.push_back({{"port", port}, {"state", state}});
  return {{"name", device.name},
          {"ports", ports},
          {"mrs", device.mrs},
          {"max_mrs", device.max_mrs},
          {"rising", Json(device.rising)}};
}

Json session_status_json(const Status::Session& session) {
  Json queues = Json::array();
  for (const Status::Queue& queue : session.queues) {
    queues.push_back({{"name", queue.name},
                      {"device", queue.device},
                      {"qp_num", queue.qp_num},
                      {"state", queue.state},
                      {"requests_per_second", or_null(queue.requests_per_second)},
                      {"bytes_per_second", or_null(queue.bytes_per_second)},
                      {"open", or_null(queue.open)},
                      {"oldest_seconds", queue.oldest ? Json(seconds(*queue.oldest)) : Json()},
                      {"stages", stages_json(queue.latency)},
                      {"time_spent", delay_name(queue.delay)}});
  }
  return {{"name", session.name},
          {"state", session.state},
          {"service", session.service},
          {"queues", queues}};
}

}  // namespace

std::string status_json(const Status& status) {
  Json json{{"version", 1},
            {"host", status.host},
            {"seconds", seconds(status.watched)},
            {"interval_seconds", seconds(status.interval)}};
  for (const char* key : {"devices", "sessions", "calls", "findings"}) json[key] = Json::array();
  for (const auto& device : status.devices) json["devices"].push_back(device_status_json(device));
  for (const auto& session : status.sessions)
    json["sessions"].push_back(session_status_json(session));
  for (const auto& [function, subject, thread, age] : status.calls) {
    json["calls"].push_back(
        {{"function", function}, {"subject", subject}, {"tid", thread}, {"seconds", seconds(age)}});
  }
  for (const auto& [finding, ago] : status.findings) {
    json["findings"].push_back(
        {{"kind", finding.kind},
         {"severity", finding.severity == Severity::error ? "error" : "warning"},
         {"title", finding.title},
         {"count", finding.count},
         {"seconds_ago", seconds(ago)}});
  }
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace rdmatrace
