// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What `analyze --html` collects, and the progress line. The page is tested in tests/browser.
#include <gtest/gtest.h>
#include <pty.h>
#include <unistd.h>

#include <sstream>

#include "analyzers/analysis.h"
#include "analyzers/timeline/timeline_collector.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/reading/progress.h"
#include "reports/html/html_report.h"
#include "tests/unit/support.h"

namespace rdmatrace::test {
namespace {

using Layer = SpanLabel::Layer;
using Outcome = SpanLabel::Outcome;

struct Collected {
  explicit Collected(const Events& events) {
    Analysis analysis({});
    Model& model = analysis.add_trace("trace").model();
    TimelineCollector collector(model);
    for (const OwnedEvent& event : events) model.push(event.view());
    report = analysis.report();
    timeline = collector.finish();
  }
  explicit Collected(const std::string& sample)
      : Collected(read_trace(read_file(SOURCE_DIR "/traces/samples/" + sample + ".bin").value())) {}

  // Each as "group/lane: text".
  std::set<std::string> with(Outcome outcome) const {
    std::set<std::string> found;
    for (const Span& span : timeline.spans.spans()) {
      const SpanLabel& label = timeline.spans.labels()[span.label];
      const Lane& lane = timeline.lanes[span.lane];
      if (label.outcome == outcome) found.insert(lane.group + "/" + lane.name + ": " + label.text);
    }
    return found;
  }

  Report report;
  Timeline timeline;
};

TEST(TimelineOfSamples, QueueLanesAddUpToThePhasesOfTheReport) {
  const Collected healthy("healthy-nvme");
  const Timing& reset = healthy.report.resets.at(0);
  const Time begin = healthy.timeline.start + reset.start;
  std::map<std::string_view, Duration> drawn;
  std::set<int64_t> queues;
  for (const Span& span : healthy.timeline.spans.spans()) {
    const Lane& lane = healthy.timeline.lanes[span.lane];
    if (lane.group != "nvme0" || lane.queue < 0) continue;
    if (span.begin < begin || span.end > begin + reset.total) continue;
    drawn[healthy.timeline.spans.labels()[span.label].phase] += span.end - span.begin;
    queues.insert(lane.queue);
  }
  EXPECT_EQ(queues.size(), reset.queues + 1);
  const std::map<std::string_view, Duration> reported(reset.phases.begin(), reset.phases.end());
  for (const char* phase : {"disconnect", "drain", "mr_pool", "qp_destroy"}) {
    EXPECT_EQ(drawn[phase], reported.at(phase)) << phase;
  }
  EXPECT_EQ(healthy.with(Outcome::failed), std::set<std::string>());
  EXPECT_EQ(healthy.with(Outcome::open), std::set<std::string>());
}

TEST(TimelineOfSamples, StuckCallStaysOpenOnItsQueue) {
  EXPECT_TRUE(Collected("stuck-call.drain")
                  .with(Outcome::open)
                  .contains("nvme target/queue 1: ib_drain_qp"));
}

TEST(TimelineOfSamples, PoolFailsWhereTheMrsReachTheLimit) {
  const Collected pool("mr-pool-failure.host");
  const Json facts = pool.report.findings.at(0).facts;
  const MrSeries::Sample& peak = pool.timeline.mrs.at("rxe0").peak();
  EXPECT_EQ(peak.high, facts["live_mrs"].get<uint64_t>());
  EXPECT_EQ(peak.limit, facts["max_mr"].get<uint32_t>());
  EXPECT_TRUE(pool.with(Outcome::failed).contains("nvme0/queue 2: ib_mr_pool_init"));
}

TEST(TimelineOfAnExcerpt, QpIsNotDrawnThroughTheCut) {
  Story story;
  story.device("rxe0", true);
  story.qp(0x100, 17);
  story.wait(1s);
  story.log("last of the first part");
  Builder<event::Cut> cut;
  cut->reason = RT_CUT_TIME;
  cut->since_ns = story.events().back().view().header().time;
  story.wait(1h);
  story.add(cut);
  std::map<Layer, Duration> drawn;
  const Collected excerpt(story.events());
  for (const Span& span : excerpt.timeline.spans.spans()) {
    drawn[excerpt.timeline.spans.labels()[span.label].layer] += span.end - span.begin;
  }
  EXPECT_EQ(drawn, (std::map<Layer, Duration>{{Layer::life, 1s + 1us}, {Layer::gap, 1h + 1us}}));
}

TEST(TimelineOfNonsense, StillGivesOnePlainPage) {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    const Collected nonsense(random_events(seed, 1500));
    const std::string page = html_report(nonsense.report, {nonsense.timeline});
    EXPECT_EQ(first_unprintable_line(page), "") << seed;
  }
}

TEST(TimelineLimits, QpsTakeTurnsInLanesButNeverShareOneWhileOthersAreFree) {
  TimelineLanes lanes;
  const auto make = [](Time born) {
    auto qp = std::make_shared<Qp>();
    qp->born = born;
    return qp;
  };
  const QpPtr lasting = make(0s);
  const uint32_t taken = lanes.of_qp(lasting);
  for (int i = 1; i < 1200; ++i) {
    const QpPtr brief = make(i * 1s);
    ASSERT_NE(lanes.of_qp(brief), taken);
    lanes.release(brief, i * 1s + 1ms);
  }
  EXPECT_EQ(lanes.of_qp(lasting), taken);
  EXPECT_EQ(lanes.all().size(), 24U);
}

TEST(TimelineLimits, FullStoreKeepsTheSlowAndTheFailed) {
  SpanStore store(100);
  store.add({1, 0s, 0s}, {Layer::mark, "", "error", Outcome::failed});
  store.add({2, 0s, 1h}, {});
  for (int i = 0; i < 5000; ++i) store.add({0, 0s, i * 7919 % 5000 * 1ms}, {});
  EXPECT_LE(store.spans().size(), 100U);
  EXPECT_EQ(store.spans().size() + store.dropped(), 5002U);
  std::map<uint32_t, int64_t> by_lane;
  for (const Span& span : store.spans()) {
    if (span.lane != 0 || span.end > store.longest_dropped()) ++by_lane[span.lane];
  }
  const std::map<uint32_t, int64_t> expected{
      {0, 4999 - store.longest_dropped() / 1ms}, {1, 1}, {2, 1}};
  EXPECT_EQ(by_lane, expected);
}

TEST(TimelineLimits, FloodOfFailuresIsBoundedToo) {
  SpanStore store(100);
  for (int i = 0; i < 5000; ++i) store.add({}, {Layer::mark, "", "error", Outcome::failed});
  EXPECT_LE(store.spans().size(), 100U);
}

TEST(TimelineLimits, FullSeriesKeepsItsExtremes) {
  MrSeries series(16);
  for (int i = 0; i < 5000; ++i) series.add(i * 1ms, i == 1234 ? 199 : 50 + i % 2, 200);
  EXPECT_LE(series.samples().size(), 16U);
  uint64_t highest = 0;
  for (const MrSeries::Sample& sample : series.samples()) highest = std::max(highest, sample.high);
  EXPECT_EQ(highest, 199U);
  EXPECT_EQ(series.peak().time, 1234ms);
  EXPECT_EQ(series.samples().back().last, 51U);
}

TEST(TimelineLimits, FullLogKeepsBothEnds) {
  LogExcerpt log(8);
  for (int i = 0; i < 100; ++i) log.add({i * 1s, 0, 3, ""});
  EXPECT_EQ(log.first().front().time, 0s);
  EXPECT_EQ(log.newest().back().time, 99s);
  EXPECT_EQ(log.first().size() + log.newest().size(), 8U);
  EXPECT_EQ(log.dropped(), 92U);
}

// What a reader gets to see of a reading that stops a quarter of the way through its input.
std::string progress_shown(bool terminal, Duration delay, const std::string& name) {
  std::array<int, 2> ends{};
  const winsize size{24, 60, 0, 0};
  EXPECT_EQ(terminal ? openpty(ends.data(), &ends[1], nullptr, nullptr, &size) : pipe(ends.data()),
            0);
  const Fd reader(ends[0]);
  {
    const Fd writer(ends[1]);
    std::istringstream input("1234");
    Progress progress(writer.get(), delay);
    progress.start(name, input);
    input.get();
    for (int i = 0; i < 1024; ++i) progress.count_event();
  }
  std::string shown;
  for (char c = 0; read(reader.get(), &c, 1) == 1;) shown += c;
  return shown;
}

TEST(ProgressLine, ShowsTheShareAndIsErased) {
  const std::string line = "Reading: 25%, 1,024 events of a\\x1b.bin";
  EXPECT_EQ(progress_shown(true, 0s, "a\033.bin"),
            "\r" + line + "\r" + std::string(line.size(), ' ') + "\r");
}

TEST(ProgressLine, NeverWraps) {
  EXPECT_TRUE(progress_shown(true, 0s, kHostile).ends_with("\r" + std::string(59, ' ') + "\r"));
}

TEST(ProgressLine, NotBeforeTheDelayAndNotInAPipe) {
  EXPECT_EQ(progress_shown(true, 1h, "a.bin"), "");
  EXPECT_EQ(progress_shown(false, 0s, "a.bin"), "");
}

}  // namespace
}  // namespace rdmatrace::test
