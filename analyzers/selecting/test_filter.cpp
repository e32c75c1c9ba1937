// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/test_filter.h"

#include <algorithm>

#include "traces/events/test_marker.h"

namespace rdmatrace {

TestFilter::TestFilter(std::string selector) : selector_(std::move(selector)) {
  const auto follow = [this](Call& call) {
    if (call.operation && call.operation->session) {
      note_owner(call, call.operation->session->born);
    } else if (call.qp) {
      note_owner(call, origin_of(*call.qp));
    }
    if (call.qp && !runs().at(origin_of(*call.qp)) && runs().at(call.qp->born))
      borrowed_.insert({call.qp->address, call.qp->born});
  };
  model_.feed.on_entry(every_hook(), follow);
  model_.feed.on_return(every_hook(), [this](Call& call) {
    if (call.parent == nullptr) extend(owner_of_root(call), call.end);
  });
  model_.feed.on_unreturned([this](Call& call) {
    if (call.parent == nullptr) extend_by_root(call);
  });
  model_.objects.on_qp_death(
      [this](const QpPtr& qp) { extend(model_.tests.at(origin_of(*qp)), model_.feed.now()); });
}

void TestFilter::note_owner(const Call& call, Time born) {
  const Call* root = &call;
  while (root->parent != nullptr) root = root->parent;
  const std::optional<size_t> maker = model_.tests.at(born);
  // A later test that removes a device or a module does so on its own account.
  const bool teardown = root == &call || root->operation || root->hook == Hook::cm_event;
  if (maker && teardown && maker != model_.tests.at(root->begin))
    strays_.try_emplace(root->header().call, *maker);
}

void TestFilter::study(Event event) {
  // The model is about to forget them.
  if (const auto* cut = event.as<event::Cut>(); cut != nullptr && cut->reason != RT_CUT_SIZE)
    extend_by_open_calls();
  model_.push(event);
}

void TestFilter::end_study() {
  extend_by_open_calls();
  Time latest = Time::min();
  for (size_t index = 0; index < runs().all().size(); ++index) {
    const TestRun& run = runs().all()[index];
    chosen_.push_back(run.matches(selector_));
    if (!chosen_.back()) continue;
    chosen_sequences_.insert(run.sequence);
    latest = std::max(latest, end_of(index));
    windows_.push_back({run.begin, latest});
  }
}

void TestFilter::extend(std::optional<size_t> run, Time until) {
  if (run) last_words_[*run] = std::max(last_words_[*run], until);
}

// A call without a return keeps its test going, until its thread is seen elsewhere.
void TestFilter::extend_by_root(const Call& root) {
  extend(owner_of_root(root), root.seen_outside.value_or(model_.feed.now()));
}

void TestFilter::extend_by_open_calls() {
  for (const auto& [thread, calls] : model_.feed.threads()) {
    if (!calls.empty()) extend_by_root(calls.front());
  }
}

std::optional<size_t> TestFilter::owner_of_root(const Call& root) const {
  const auto stray = strays_.find(root.header().call);
  return stray == strays_.end() ? runs().at(root.begin) : stray->second;
}

Time TestFilter::end_of(size_t run) const {
  const auto last = last_words_.find(run);
  return std::max(runs().all()[run].end.value_or(Time::max()),
                  last == last_words_.end() ? Time() : last->second);
}

bool TestFilter::covers(Time from, Time to) const {
  const auto later = std::partition_point(windows_.begin(), windows_.end(),
                                          [&](const Window& window) { return window.begin <= to; });
  return later != windows_.begin() && from <= std::prev(later)->end;
}

std::optional<size_t> TestFilter::owner(Event event) {
  // An entry and a return both belong to their call.
  if (event.has(RT_ENTRY)) second_pass_.push(event);
  const auto* stack = event.as<event::Stack>();
  const auto open =
      second_pass_.threads().find(stack != nullptr ? stack->thread : context_of(event));
  std::optional<size_t> run;
  if (open != second_pass_.threads().end() && !open->second.empty()) {
    run = owner_of_root(open->second.front());
  } else if (const auto qp = qps_.find(subject_of(event));
             qp != qps_.end() && event.type() != RT_EVENT_qp) {
    run = qp->second;
  } else {
    run = runs().at(event.time());
  }
  if (!event.has(RT_ENTRY)) second_pass_.push(event);

  if (const auto* gone = event.as<event::Gone>()) qps_.erase(gone->object);
  if (const auto* qp = event.as<event::Qp>()) {
    if (run && !borrowed_.contains({qp->qp, event.time()})) {
      qps_[qp->qp] = *run;
    } else {
      qps_.erase(qp->qp);
    }
  }
  return run;
}

bool TestFilter::selects(Event event) {
  const std::optional<size_t> run = owner(event);
  if (const std::optional<TestMarker> marker = as_test_marker(event))
    return chosen_sequences_.contains(marker->sequence);
  if (const auto* result = event.as<event::TestResult>())
    return chosen_sequences_.contains(result->sequence);
  if (const auto* loss = event.as<event::Loss>())
    return covers(to_time(loss->since_ns), event.time());
  return run && chosen_.at(*run);
}

}  // namespace rdmatrace
