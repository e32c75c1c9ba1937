// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What is going on right now.
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"

namespace rdmatrace {

struct Status {
  struct Device {
    std::string name;
    std::map<uint32_t, std::string> ports;
    uint64_t mrs;
    uint64_t max_mrs;
    std::map<std::string, uint64_t> rising = {};  // counters, by how much in the last 10 s
  };
  struct Queue {
    std::string name;
    uint32_t number;  // of its channel, or else of its QP
    std::string device;
    uint32_t qp_num;
    std::string state;  // empty if unknown
    // Nothing where they are out of sight.
    std::optional<double> requests_per_second = {};
    std::optional<double> bytes_per_second = {};
    std::optional<uint64_t> open = {};
    std::optional<Duration> oldest = {};
    StageFigures latency = {};
    Delay delay = Delay::unknown;

    // That of its commands, as this end sees them.
    const std::optional<LatencyFigures>& reply() const {
      return latency[latency[RT_STAGE_COMMAND] ? RT_STAGE_COMMAND : RT_STAGE_BACKING];
    }
  };
  // Or the QPs of a target or of a process.
  struct Session {
    std::string name;
    std::string state = {};
    std::string service = {};
    std::vector<Queue> queues = {};
  };
  struct OpenCall {
    std::string function;
    std::string subject;
    uint32_t thread;
    Duration age;
  };
  struct Trouble {
    Finding finding;
    Duration ago;
  };

  std::string host;
  Duration watched{};
  Duration interval{};  // that the rates and latencies are of; 0 if requests are not timed
  std::vector<Device> devices;
  std::vector<Session> sessions;
  std::vector<OpenCall> calls;    // the oldest first
  std::vector<Trouble> findings;  // the latest first
};

Status status_of(const Model& model, const std::vector<Finding>& findings);

}  // namespace rdmatrace
