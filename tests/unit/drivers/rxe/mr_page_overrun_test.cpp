// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

// A letter for each copy, for where its data was seen: adjacent, successor, both or neither.
Story page_copies(std::string_view outcomes) {
  Story story = on_rxe(16384);
  for (const char outcome : outcomes) {
    Builder<event::PageCopy> copy;
    copy->beyond = 512;
    copy->equals_adjacent = outcome == 'a' || outcome == 'b';
    copy->equals_successor = outcome == 's' || outcome == 'b';
    story.add(copy);
  }
  return story;
}

TEST(AnalyzersPages, AnOverrunIsConfirmedPredictedOrMended) {
  const char* kind = "mr-page-overrun";
  EXPECT_EQ(facts(only_finding(page_copies("ba"), kind), "confirmed bytes"), "true 512");
  const Finding predicted = only_finding(page_copies("b"), kind);
  EXPECT_EQ(facts(predicted, "confirmed"), "false");
  EXPECT_EQ(predicted.severity, Severity::warning);
  EXPECT_EQ(verdict(page_copies("bsn"), kind), "clean");
  EXPECT_EQ(verdict(page_copies("sa"), kind), "found");
  EXPECT_TRUE(contains(verdict(page_copies("n"), kind), "had changed"));
}

}  // namespace
}  // namespace rdmatrace::test
