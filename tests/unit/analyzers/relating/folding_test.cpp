// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/ranges.h>

#include "analyzers/analysis.h"
#include "analyzers/relating/folding.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

Finding made_up(const std::string& kind, Depth depth, Time time, Link link, size_t trace = 0) {
  Finding finding;
  finding.kind = finding.title = finding.signature = kind;
  finding.depth = depth;
  finding.begin = finding.end = time;
  finding.links = {link};
  finding.trace = trace;
  return finding;
}

std::string folded(std::vector<Finding> findings, const std::vector<Clock>& clocks = {Clock{}}) {
  std::string text;
  for (const Finding& finding : fold_repeats(fold_effects(std::move(findings), clocks))) {
    text += fmt::format("{}x{}({}) ", finding.kind, finding.count,
                        fmt::join(finding.consequences, ","));
  }
  return text;
}

constexpr Link kQp1{Link::To::qp, 1};
constexpr Link kQp2{Link::To::qp, 2};

TEST(AnalyzersFolding, AnEffectNeedsALinkedCauseShortlyBeforeIt) {
  const Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  EXPECT_EQ(folded({made_up("b", Depth::timeout, 105s, kQp1), cause}), "ax1(b) ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 105s, kQp2)}), "ax1() bx1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 111s, kQp1)}), "ax1() bx1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 99s, kQp1)}), "bx1() ax1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::cause, 101s, kQp1)}), "ax1() bx1() ");
}

TEST(AnalyzersFolding, ChainsEndAtTheirRootAndRepeatsAreCounted) {
  const Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  Finding middle = made_up("b", Depth::first_error, 101s, kQp1);
  middle.links.push_back(kQp2);
  EXPECT_EQ(folded({cause, middle, made_up("c", Depth::aftermath, 102s, kQp2)}), "ax1(b,c) ");
  EXPECT_EQ(folded({cause, made_up("a", Depth::cause, 500s, kQp2)}), "ax2() ");
}

TEST(AnalyzersFolding, AWaitDoesNotExplainWhatCameAsItBegan) {
  Finding wait = made_up("slow", Depth::cause, 100s, kQp1);
  wait.end = 110s;
  wait.is_wait = true;
  const auto error_at = [](Time time) { return made_up("b", Depth::first_error, time, kQp1); };
  EXPECT_EQ(folded({wait, error_at(100s - 5ms)}), "bx1() slowx1() ");
  EXPECT_EQ(folded({wait, error_at(100s + 5ms)}), "slowx1() bx1() ");
  EXPECT_EQ(folded({wait, error_at(105s)}), "slowx1(b) ");
  EXPECT_EQ(folded({made_up("key", Depth::cause, 100s - 9ms, kQp1), wait, error_at(100s - 5ms)}),
            "keyx1(b) slowx1() ");
}

TEST(AnalyzersFolding, ARecoveredErrorHidesNoRealOne) {
  Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  cause.recovered = true;
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 101s, kQp1)}), "ax1() bx1() ");
}

TEST(AnalyzersFolding, OnlyConnectionsReachIntoARelatedTrace) {
  const auto pair = [](Link link) {
    return std::vector{made_up("a", Depth::cause, 100s, link),
                       made_up("b", Depth::timeout, 701s, link, 1)};
  };
  const Link connection{Link::To::connection, 1};
  EXPECT_EQ(folded(pair(connection), {{0}, {0, -600s}}), "ax1(b) ");
  EXPECT_EQ(folded(pair(connection), {{0}, {1, -600s}}), "ax1() bx1() ");
  EXPECT_EQ(folded(pair(kQp1), {{0}, {0, -600s}}), "ax1() bx1() ");
}

}  // namespace
}  // namespace rdmatrace::test
