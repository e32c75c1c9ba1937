// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The timed requests of one queue.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "traces/events/event.h"

namespace rdmatrace {

struct LatencyFigures {
  uint64_t requests = 0;
  Duration median{};
  Duration p99{};
  Duration max{};
};

struct TimedRequest {
  Time begin{};
  Duration took{};
  uint32_t length = 0;

  Time end() const { return begin + took; }
};

// Those of one stage.
struct Flow {
  uint64_t requests = 0;
  uint64_t bytes = 0;
  uint32_t open = 0;  // at the end of a round
  Time oldest{};
  TimedRequest slowest;
  std::map<Duration, uint64_t> latencies;

  bool is_idle() const { return requests == 0 && open == 0 && latencies.empty(); }
  void add_latency(Duration about, uint64_t count);
  void add(const Flow& later);
  // Nothing if no request has ended.
  std::optional<LatencyFigures> figures() const;
};

using Flows = std::array<Flow, RT_STAGES>;
using StageFigures = std::array<std::optional<LatencyFigures>, RT_STAGES>;

// The stage whose requests are those that a user means.
rt_stage main_stage(const Flows& flows);
StageFigures figures_of(const Flows& flows);

// Where most of a command's time has gone.
enum class Delay { unknown, wire, backing_device, target, mixed };

Delay locate_delay(Duration command, std::optional<Duration> wire, std::optional<Duration> backing);
// By the medians. `peer` is the other end's.
Delay locate_delay(const StageFigures& own, const StageFigures& peer);
// As in JSON.
std::string_view delay_name(Delay delay);
// "on the wire"; empty if it is unknown.
std::string_view delay_text(Delay delay);

}  // namespace rdmatrace
