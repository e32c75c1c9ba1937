// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/test_runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {

bool TestRun::matches(std::string_view selector) const {
  if (selector.starts_with("tests/")) selector.remove_prefix(6);
  if (selector == test) return true;
  if (!selector.starts_with(test + ":")) return false;
  selector.remove_prefix(test.size() + 1);
  const std::optional<unsigned> wanted = parse_number<unsigned>(selector);
  return wanted ? *wanted == number : contains(variant, selector);
}

TestRuns::TestRuns(Feed& feed) {
  feed.on<event::Log>([this](const event::Log& e) { start(Event(e.header)); });
  feed.on<event::TestResult>([this](const event::TestResult& e) { add_result(e); });
  feed.on<event::Loss>([this](const event::Loss& e) {
    for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
      if (run->end && *run->end < to_time(e.since_ns)) break;
      run->losses.insert({e.probe < kHookCount ? to_hook(e.probe) : Hook::module_init, e.cause});
    }
  });
  // A run that goes on behind the cut has its marker restated.
  feed.on_gap([this](const event::Cut& e) {
    if (!runs_.empty() && !runs_.back().end) runs_.back().end = to_time(e.since_ns);
  });
}

void TestRuns::start(Event marker) {
  const std::optional<TestMarker> found = as_test_marker(marker);
  if (!found) return;
  Time begin = marker.time();
  if (!runs_.empty()) {
    TestRun& last = runs_.back();
    if (marker.has(RT_EXISTING) && last.sequence == found->sequence && last.test == found->test) {
      if (last.status.empty()) last.end.reset();
      return;
    }
    begin = std::max(begin, last.begin);
    last.end = last.end.value_or(begin);
  }
  TestRun& run = runs_.emplace_back();
  run.test = found->test;
  run.sequence = found->sequence;
  run.number = ++numbers_[run.test];
  run.begin = begin;
}

void TestRuns::add_result(const event::TestResult& result) {
  constexpr ptrdiff_t kMaxLate = 64;
  const auto oldest = runs_.rbegin() + std::min<ptrdiff_t>(kMaxLate, std::ssize(runs_));
  const auto run = std::find_if(runs_.rbegin(), oldest, [&](const TestRun& candidate) {
    return candidate.sequence == result.sequence && candidate.test == text_of(result, result.test);
  });
  if (run == oldest) return;
  run->variant = text_of(result, result.variant);
  run->status = text_of(result, result.status);
  run->reason = text_of(result, result.reason);
  if (!run->status.empty()) run->end = run->end.value_or(time_of(result));
}

std::optional<size_t> TestRuns::at(Time time) const {
  const auto next = std::partition_point(runs_.begin(), runs_.end(),
                                         [&](const TestRun& run) { return run.begin <= time; });
  if (next == runs_.begin() || std::prev(next)->end.value_or(time) < time) return std::nullopt;
  return next - runs_.begin() - 1;
}

std::optional<size_t> TestRuns::owner(Time born, Time time) const {
  const std::optional<size_t> maker = at(born);
  return maker ? maker : at(time);
}

void insist_on_test(const std::vector<const TestRuns*>& traces, const std::string& selector) {
  std::set<std::string> others;
  std::set<std::string> variants;
  for (const TestRuns* runs : traces) {
    for (const TestRun& run : runs->all()) {
      if (run.matches(selector)) return;
      others.insert(run.test);
      if (selector.starts_with(run.test + ":"))
        variants.insert(fmt::format("{} {}", run.number, run.variant));
    }
  }
  static constexpr size_t kShown = 8;
  const auto some = [](const std::set<std::string>& names) {
    return fmt::format(
        "{}{}",
        fmt::join(names.begin(),
                  std::next(names.begin(), static_cast<ptrdiff_t>(std::min(kShown, names.size()))),
                  ", "),
        names.size() > kShown ? " and more, which `rdmatrace analyze` lists" : "");
  };
  throw Error("no run of " + selector + " was recorded",
              others.empty()     ? "record around blktests' ./check, or leave out --test"
              : variants.empty() ? "the tests are " + some(others)
                                 : "the runs of that test are " + some(variants));
}

Time origin_of(const Qp& qp) {
  if (qp.channel && qp.channel->session) return qp.channel->session->born;
  if (qp.connection && qp.connection->origin) return *qp.connection->origin;
  return qp.existing ? Time() : qp.born;
}

}  // namespace rdmatrace
