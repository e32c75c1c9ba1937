// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

struct TimedHost {
  TimedHost() { story.end_round(); }
  void round(uint32_t count, Duration command, Duration wire) {
    story.requests(host.qps[1], RT_STAGE_COMMAND, count, command);
    story.requests(host.qps[1], RT_STAGE_WIRE, count, wire);
    story.end_round();
  }
  LatencyReport latency() const { return analyze(story).latency; }

  Story story = on_mlx5();
  NvmeHost host = story.nvme_host(0, 1);
};

TEST(LatencyReport, PercentilesAreOfAllRounds) {
  TimedHost timed;
  timed.round(980, 100us, 10us);
  timed.round(15, 5ms, 10us);
  timed.round(5, 2s, 10us);
  const QueueLatency queue = timed.latency().queues.at(0);
  EXPECT_EQ(queue.queue, "nvme0 queue 1");
  EXPECT_EQ(queue.bytes, 1000 * 4096);
  const LatencyFigures command = queue.stages[RT_STAGE_COMMAND].value();
  EXPECT_EQ(std::tuple(command.requests, command.median, command.p99, command.max),
            std::tuple(1000, 100us, 5ms, 2s));
}

TEST(LatencyReport, PlacesADelayOnlyWhereTheStagesShowIt) {
  EXPECT_EQ(locate_delay(200ms, 199ms, std::nullopt), Delay::wire);
  EXPECT_EQ(locate_delay(400ms, 199ms, 1ms), Delay::wire);
  EXPECT_EQ(locate_delay(200ms, 1ms, 199ms), Delay::backing_device);
  EXPECT_EQ(locate_delay(200ms, 1ms, std::nullopt), Delay::target);
  EXPECT_EQ(locate_delay(200ms, 100ms, 100ms), Delay::mixed);
  EXPECT_EQ(locate_delay(200ms, std::nullopt, 1ms), Delay::unknown);
  EXPECT_EQ(locate_delay(200ms, std::nullopt, 199ms), Delay::backing_device);
}

TEST(LatencyReport, ASlowRequestIsJudgedByItsOwnTime) {
  TimedHost timed;
  timed.round(1000, 100us, 10us);
  timed.story.log("nvme nvme0: rescanning namespaces.");
  timed.story.wait(100ms);
  timed.round(1, 300ms, 299ms);
  const LatencyReport latency = timed.latency();
  EXPECT_EQ(latency.queues.at(0).delay, Delay::target);
  EXPECT_EQ(latency.slowest.at(0).request.took, 300ms);
  EXPECT_EQ(latency.slowest.at(0).delay, Delay::wire);
  EXPECT_TRUE(any_has(latency.slowest.at(0).meanwhile, "rescanning"));
  EXPECT_EQ(latency.slowest.at(1).meanwhile, Strings{});
}

TEST(LatencyReport, EachSlowRequestOfARecordingGoesToThePlantedDelay) {
  for (const auto& [name, planted] :
       {std::pair("healthy-latency.wire", Delay::wire),
        std::pair("healthy-latency.backing-device", Delay::backing_device)}) {
    const LatencyReport latency =
        analyze(read_trace(source_file(std::string("traces/samples/") + name + ".bin"))).latency;
    ASSERT_EQ(latency.slowest.size(), 5);
    for (const auto& request : latency.slowest) EXPECT_EQ(request.delay, planted) << name;
  }
}

TEST(LatencyReport, ALongRecordingKeepsFewPointsAndItsPeak) {
  TimedHost timed;
  for (int round = 0; round < 3000; ++round) timed.round(10, round == 70 ? 1s : 1ms, 10us);
  const std::vector<Traffic::Point> points = timed.latency().queues.at(0).points;
  EXPECT_LE(points.size(), 256);
  uint64_t requests = 0;
  for (const Traffic::Point& point : points) {
    const LatencyFigures command = point.stages[RT_STAGE_COMMAND].value();
    requests += command.requests;
    if (command.max == 1s) {
      EXPECT_LT(point.time, 60s);
    }
  }
  EXPECT_EQ(requests, 30000);
  EXPECT_EQ(timed.latency().slowest.at(0).request.took, 1s);
}

}  // namespace
}  // namespace rdmatrace::test
