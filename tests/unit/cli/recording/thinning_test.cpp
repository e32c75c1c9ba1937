// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "base/strings.h"
#include "cli/recording/thinning.h"
#include "loader/probes/accounting.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/recording.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {
namespace {

const Path kSamples = SOURCE_DIR "/traces/samples";

// The calls and objects of a healthy recording, on other threads and ten minutes later.
void pad(Events& events) {
  static const Events healthy = unended_sample("healthy-verbs");
  const Duration shift = events.back().view().time() + 10min - healthy.front().view().time();
  for (OwnedEvent event : healthy) {
    rt_header& header = event.header();
    if (header.type <= RT_EVENT_module) continue;
    header.time += shift.count();
    header.tid += 1'000'000;
    events.push_back(std::move(event));
  }
}

Replay replay_of(const Events& events, size_t count) {
  return [&events, count](const EventSink& sink) {
    for (size_t i = 0; i < count; ++i) sink(events[i].view());
  };
}

// The trace with its first `old` events thinned.
Events thinned(const Events& events, size_t old, uint64_t room = 1 << 20) {
  Events result = read_trace(
      file_header() + thin({replay_of(events, old), replay_of(events, events.size()), room}, {}));
  result.insert(result.end(), events.begin() + static_cast<ptrdiff_t>(old), events.end());
  return result;
}

Strings faulty_samples() {
  Strings names;
  for (const Path& path : list_directory(kSamples)) {
    if (path.extension() == ".bin" && !contains(path.stem().string(), "healthy-")) {
      names.push_back(path.stem());
    }
  }
  return names;
}

class ThinnedSample : public testing::TestWithParam<std::string> {};

TEST_P(ThinnedSample, HasTheSameFindings) {
  Events events = unended_sample(GetParam());
  pad(events);
  const size_t old = events.size();
  pad(events);
  const Report before = verdicts_on(events);
  ASSERT_FALSE(before.findings.empty());

  const Events kept = thinned(events, old);
  EXPECT_EQ(outline_of(verdicts_on(kept)), outline_of(before));
  EXPECT_LT(kept.size(), events.size());
  EXPECT_EQ(events_accounted_for(kept), events.size());
}

INSTANTIATE_TEST_SUITE_P(Samples, ThinnedSample, testing::ValuesIn(faulty_samples()),
                         [](const auto& name) {
                           return fmt::to_string(fmt::join(split(name.param, "-."), "_"));
                         });

// Wherever the newest part begins, it finds the objects that it goes on to use.
TEST(Thinning, AHealthyTraceStaysHealthy) {
  const Events events = unended_sample("healthy-verbs");
  const Strings before = outline_of(verdicts_on(events));
  for (size_t old = events.size() / 4; old < events.size(); old += events.size() / 4) {
    EXPECT_EQ(outline_of(verdicts_on(thinned(events, old))), before) << old;
  }
}

TEST(Thinning, AFindingThatDoesNotFitIsNeverCalledClean) {
  Story story;
  story.wait(1min);
  story.log("BUG: " + noise(0, 30000));
  story.wait(1h);
  story.log("all is quiet");
  const Events kept = thinned(story.events(), story.events().size(), 16000);
  // And it stays so in the next round.
  for (const Events& events : {kept, thinned(kept, kept.size())}) {
    EXPECT_EQ(events_accounted_for(events), story.events().size());
    const Strings outline = outline_of(verdicts_on(events));
    EXPECT_EQ(std::count(outline.begin(), outline.end(), "no kernel-oops"), 1);
  }
  EXPECT_TRUE(contains(error_of([&] { thinned(kept, kept.size(), 100); }), "live objects alone"));
}

TEST(Thinning, LiveObjectsOpenCallsAndLossesSurvive) {
  Story story;
  story.device("rxe0", true);
  for (Address mr = 1; mr <= 100; ++mr) {
    story.mr(mr);
    Builder<event::Gone> gone;
    gone->kind = RT_OBJECT_MR;
    gone->object = mr;
    if (mr % 10 != 0) story.add(gone);
    story.add(loss_event(RT_LOSS_RING_FULL, Hook::alloc_mr, mr, 0s));
  }
  story.enter(Hook::destroy_qp, 7);
  story.wait(1h);
  story.log("all is quiet");

  const Events kept = thinned(story.events(), story.events().size());
  EXPECT_EQ(all_of_type<event::Mr>(kept).size(), 10U);
  EXPECT_EQ(all_of_type<event::Call>(kept).size(), 1U);
  EXPECT_EQ(all_of_type<event::Loss>(kept).size(), 2U);
  EXPECT_EQ(verdicts_on(kept).traces.at(0).lost(), 5050U);
}

}  // namespace
}  // namespace rdmatrace::test
