// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The cases that no recording has. tests/export has those that some do.
#include "analyzers/comparing/comparison.h"
#include "base/json.h"
#include "reports/json/comparison_json.h"
#include "reports/text/comparison_text.h"
#include "tests/unit/support/comparing.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

using Change = FindingChange::Change;

Comparison compare_stories(Story& good, Story& bad) {
  good.end();
  bad.end();
  return compare_events(good.events(), bad.events());
}

void calls(Story& story, Hook hook, std::initializer_list<int> results) {
  for (const int result : results) {
    story.enter(hook);
    story.leave(result);
  }
}

TEST(Compare, OrderAndNumberOfCallsAreNoDifference) {
  Story good;
  calls(good, Hook::alloc_mr, {0, 0, -12});
  calls(good, Hook::cm_accept, {0, 0, 0, -22});
  Story bad;
  calls(bad, Hook::cm_accept, {0});
  calls(bad, Hook::alloc_mr, {-12, 0, 0, -12, 0});
  calls(bad, Hook::free_cq, {0});
  EXPECT_TRUE(compare_stories(good, bad).calls.empty());
}

TEST(Compare, AFailureThatOneTestExpectsIsNewInAnother) {
  const auto night = [](int second) {
    Story story;
    story.log("run blktests nvme/001 at noon", 1);
    calls(story, Hook::cm_accept, {-22});
    story.log("run blktests nvme/002 at noon", 1);
    calls(story, Hook::cm_accept, {0, second});
    return story;
  };
  Story good = night(0);
  Story bad = night(-22);
  const Comparison result = compare_stories(good, bad);
  ASSERT_EQ(result.calls.size(), 1);
  EXPECT_EQ(result.calls[0].test, "nvme/002");
  EXPECT_EQ(result.calls[0].number, 2);
  // No failure is silent, so it is a finding too.
  EXPECT_TRUE(result.worse());
}

TEST(Compare, ACallThatTheGoodRunCouldNotSeeIsNoDifference) {
  for (const Hook missing : {Hook::cm_accept, Hook::none}) {
    Story good(4096, missing);
    Story bad;
    calls(bad, Hook::cm_accept, {-22});
    EXPECT_EQ(compare_stories(good, bad).calls.empty(), missing == Hook::cm_accept);
  }
}

TEST(Compare, FindingsAreMatchedByTestAndNotByLineNumber) {
  const auto warn = [](Story& story, const std::string& test, const std::string& where) {
    story.log("run blktests " + test + " at noon", 1);
    if (!where.empty()) story.log("WARNING: CPU: 1 PID: 7 at " + where);
    story.wait(5s);
  };
  Story good;
  warn(good, "nvme/001", "qp.c:42 destroy+0x95/0x160");
  warn(good, "nvme/002", "");
  warn(good, "nvme/003", "mr.c:7 map+0x1/0x10");
  Story bad;
  warn(bad, "nvme/001", "qp.c:57 destroy+0xaf/0x1b0");
  warn(bad, "nvme/002", "qp.c:57 destroy+0xaf/0x1b0");
  std::vector<std::pair<Change, Strings>> seen;
  for (const FindingChange& one : compare_stories(good, bad).findings)
    seen.emplace_back(one.change, one.tests);
  EXPECT_EQ(seen, (decltype(seen){{Change::came, {"nvme/002"}},
                                  {Change::only_good, {"nvme/003"}},
                                  {Change::stayed, {"nvme/001"}}}));
}

TEST(Compare, ATestThatBrokeIsWorseWithoutAFinding) {
  const auto night = [](std::string_view status) {
    Story story;
    story.log("run blktests nvme/001 at noon", 1);
    story.add(Builder<event::TestResult>()
                  .set(&event::TestResult::test, "nvme/001")
                  .set(&event::TestResult::variant, kHostile)
                  .set(&event::TestResult::status, status));
    story.end();
    return story.events();
  };
  const Comparison broke = compare_events(night("pass"), night("fail"));
  EXPECT_TRUE(broke.worse());
  const std::string text = comparison_text(broke);
  EXPECT_TRUE(text.starts_with("BAD is worse: 1 test broke.")) << text;
  EXPECT_EQ(first_wide_line(text) + first_unprintable_line(text), "");
  EXPECT_TRUE(Json::accept(comparison_json(broke)));
  EXPECT_FALSE(compare_events(night("fail"), night("pass")).worse());
  EXPECT_EQ(compare_events(night("pass"), night("not run")).shared_tests, 0);
}

}  // namespace
}  // namespace rdmatrace::test
