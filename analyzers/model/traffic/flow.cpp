// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/traffic/flow.h"

#include <algorithm>

namespace rdmatrace {

void Flow::add_latency(Duration about, uint64_t count) {
  constexpr size_t kMaxBuckets = 512;
  if (count != 0 && (latencies.size() < kMaxBuckets || latencies.contains(about)))
    latencies[about] += count;
}

void Flow::add(const Flow& later) {
  requests += later.requests;
  bytes += later.bytes;
  open = later.open;
  oldest = later.oldest;
  if (later.slowest.took > slowest.took) slowest = later.slowest;
  for (const auto& [about, count] : later.latencies) add_latency(about, count);
}

std::optional<LatencyFigures> Flow::figures() const {
  if (latencies.empty()) return std::nullopt;
  LatencyFigures result;
  for (const auto& [about, count] : latencies) result.requests += count;
  // The slowest is exact, unless it ended just while its round was read.
  const Duration last = latencies.rbegin()->first;
  result.max = slowest.took >= last - last / 8 ? slowest.took : last;
  const auto with_slower = [&](uint64_t slower) {
    uint64_t left = result.requests;
    const auto bucket = std::find_if(latencies.begin(), latencies.end(), [&](const auto& one) {
      return (left -= one.second) <= slower;
    });
    return std::min(bucket->first, result.max);
  };
  result.median = with_slower(result.requests / 2);
  result.p99 = with_slower(result.requests / 100);
  return result;
}

rt_stage main_stage(const Flows& flows) {
  return !flows[RT_STAGE_COMMAND].is_idle()   ? RT_STAGE_COMMAND
         : !flows[RT_STAGE_BACKING].is_idle() ? RT_STAGE_BACKING
                                              : RT_STAGE_WIRE;
}

StageFigures figures_of(const Flows& flows) {
  return {flows[0].figures(), flows[1].figures(), flows[2].figures()};
}

// A write crosses the wire twice, so there one send's time is just under half of the command's.
Delay locate_delay(Duration command, std::optional<Duration> wire,
                   std::optional<Duration> backing) {
  const auto tenths = [&](std::optional<Duration> part) {
    return 10 * static_cast<double>(part.value_or(Duration()).count()) /
           static_cast<double>(std::max<int64_t>(command.count(), 1));
  };
  if (tenths(backing) >= 6) return Delay::backing_device;
  if (!wire) return Delay::unknown;
  if (tenths(wire) >= 4 && tenths(backing) < 3) return Delay::wire;
  return tenths(wire) < 2 && tenths(backing) < 2 ? Delay::target : Delay::mixed;
}

// The target's sends carry the data of a read.
Delay locate_delay(const StageFigures& own, const StageFigures& peer) {
  const auto median = [](const std::optional<LatencyFigures>& figures) {
    return figures ? std::optional(figures->median) : std::nullopt;
  };
  if (!own[RT_STAGE_COMMAND]) return Delay::unknown;
  return locate_delay(own[RT_STAGE_COMMAND]->median,
                      std::max(median(own[RT_STAGE_WIRE]), median(peer[RT_STAGE_WIRE])),
                      median(peer[RT_STAGE_BACKING]));
}

std::string_view delay_name(Delay delay) {
  constexpr std::array kNames{"unknown", "wire", "backing-device", "target", "mixed"};
  return kNames.at(static_cast<size_t>(delay));
}

std::string_view delay_text(Delay delay) {
  constexpr std::array kTexts{"", "on the wire", "in the target's backing device",
                              "at the target, or in moving the data", "in no one place"};
  return kTexts.at(static_cast<size_t>(delay));
}

}  // namespace rdmatrace
