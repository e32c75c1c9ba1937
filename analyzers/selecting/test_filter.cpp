// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/test_filter.h"

#include "traces/events/test_marker.h"

namespace rdmatrace {

TestFilter::TestFilter(std::string selector) : selector_(std::move(selector)) {
  const auto follow = [this](Call& call) {
    if (call.operation && call.operation->controller) {
      note_owner(call, call.operation->controller->born);
    } else if (call.qp) {
      note_owner(call, origin_of(*call.qp));
    }
    if (call.qp && !runs().at(origin_of(*call.qp)) && runs().at(call.qp->born))
      borrowed_.insert({call.qp->address, call.qp->born});
  };
  model_.feed.on_entry(every_hook(), follow);
  model_.feed.on_return(every_hook(), [this](Call& call) {
    if (call.parent == nullptr) extend(owner_of_root(call.header().call, call.begin), call.end);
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
  model_.push(event);
  // A call that never returns keeps its test going.
  if (event.type() != RT_EVENT_tick && event.type() != RT_EVENT_end) return;
  for (const auto& [thread, calls] : model_.feed.threads()) {
    if (!calls.empty() && !calls.front().seen_outside)
      extend(owner_of_root(calls.front().header().call, calls.front().begin), event.time());
  }
}

void TestFilter::extend(std::optional<size_t> run, Time until) {
  if (run) last_words_[*run] = until;
}

std::optional<size_t> TestFilter::owner_of_root(uint32_t call, Time begin) const {
  const auto stray = strays_.find(call);
  return stray == strays_.end() ? model_.tests.at(begin) : stray->second;
}

bool TestFilter::is_chosen(std::optional<size_t> run) const {
  return run && runs().all()[*run].matches(selector_);
}

Time TestFilter::end_of(size_t run) const {
  const auto last = last_words_.find(run);
  return std::max(runs().all()[run].end.value_or(Time::max()),
                  last == last_words_.end() ? Time() : last->second);
}

bool TestFilter::covers(Time from, Time to) const {
  if (!chosen_) {
    chosen_.emplace();
    for (size_t run = 0; run < runs().all().size(); ++run) {
      if (is_chosen(run)) chosen_->emplace_back(runs().all()[run].begin, end_of(run));
    }
  }
  return std::any_of(chosen_->begin(), chosen_->end(), [&](const auto& window) {
    return window.first <= to && from <= window.second;
  });
}

bool TestFilter::is_chosen_sequence(uint64_t sequence) const {
  return std::any_of(runs().all().begin(), runs().all().end(), [&](const TestRun& run) {
    return run.sequence == sequence && run.matches(selector_);
  });
}

std::optional<size_t> TestFilter::owner(Event event) {
  const rt_header& header = event.header();
  const auto* stack = event.as<event::Stack>();
  const uint64_t thread = stack != nullptr ? stack->thread : context_of(event);
  if (event.has(RT_ENTRY))
    roots_.try_emplace(thread, Root{header.call, owner_of_root(header.call, event.time())});
  std::optional<size_t> run = runs().at(event.time());
  if (const auto root = roots_.find(thread); root != roots_.end()) {
    run = root->second.run;
    const bool ends = event.has(RT_RETURN) || event.type() == RT_EVENT_unreturned;
    if (ends && root->second.call == header.call) roots_.erase(root);
  } else if (const auto& fields = find_schema(event.type())->fields;
             !fields.empty() && fields[0].name == "qp" && event.type() != RT_EVENT_qp) {
    if (const auto qp = qps_.find(fields[0].integer(event)); qp != qps_.end()) run = qp->second;
  }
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
  if (const std::optional<TestMarker> marker = as_test_marker(event))
    return is_chosen_sequence(marker->sequence);
  if (const auto* result = event.as<event::TestResult>())
    return is_chosen_sequence(result->sequence);
  if (const auto* loss = event.as<event::Loss>())
    return covers(to_time(loss->since_ns), event.time());
  if (event.type() == RT_EVENT_cut) roots_.clear();
  return is_chosen(owner(event));
}

}  // namespace rdmatrace
