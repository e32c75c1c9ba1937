// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What `analyze --html` collects. The page is tested in tests/browser.
#include <map>
#include <set>

#include "analyzers/analysis.h"
#include "analyzers/timeline/timeline_collector.h"
#include "base/files.h"
#include "base/json.h"
#include "reports/html/html_report.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/nonsense.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"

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

}  // namespace
}  // namespace rdmatrace::test
