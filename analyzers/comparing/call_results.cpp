// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/call_results.h"

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

Hook outermost_hook(const Call& call) {
  return call.parent == nullptr ? call.hook : outermost_hook(*call.parent);
}

bool is_post_hook(Hook hook) { return hook == Hook::op_post_send || hook == Hook::op_post_recv; }

}  // namespace

std::string test_name_at(const Model& model, Time time) {
  const std::optional<size_t> run = model.tests.at(time);
  return run ? model.tests.all()[*run].test : "";
}

CallResults::CallResults(Model& model, const CallResults* good) : model_(model), good_(good) {
  std::vector<Hook> hooks = every_hook();
  // No is a routine answer. What is loaded, and when, is up to the test. Firmware commands are
  // compared by their names.
  std::erase_if(hooks, [](Hook hook) {
    return step_of(hook).is(Step::answers_yes_or_no) || hook == Hook::module_init ||
           is_firmware_command(hook);
  });
  model.feed.on_return(hooks, [this](const Call& call) {
    add({call.hook, outermost_hook(call)}, call.begin, call.result,
        [&] { return describe(call.header().function, call.parent, call.qp, call.channel); });
  });
  model.feed.on<event::Post>([this, &model](const event::Post& post) {
    if (post.result == 0) return;
    const Call* caller = model.feed.current();
    add({Event(post.header).hook(), Hook::none}, time_of(post), post.result, [&] {
      return describe(post.header.function, caller, model.objects.qp(post.qp),
                      caller == nullptr ? nullptr : caller->channel);
    });
  });
}

CallDifference CallResults::describe(uint32_t function, const Call* caller, const QpPtr& qp,
                                     const ChannelPtr& channel) const {
  CallDifference call;
  call.function = model_.recording.symbol(function).name;
  for (; caller != nullptr; caller = caller->parent)
    call.callers.push_back(model_.recording.symbol(caller->header().function).name);
  call.subject = channel ? channel_text(*channel) : qp ? qp_text(*qp) : "";
  call.at = model_.span();
  return call;
}

void CallResults::add(Site site, Time begin, int result, const Describe& describe) {
  add_to(std::nullopt, site, result, describe);
  add_to(test_name_at(model_, begin), site, result, describe);
}

void CallResults::add_to(const Scope& scope, Site site, int result, const Describe& describe) {
  Calls& calls = tables_[scope][site];
  ++calls.count;
  const auto this_call = [&] {
    CallDifference call = describe();
    call.number = calls.count;
    call.result = result;
    return call;
  };
  Outcome& outcome = calls.by_result[result];
  if (outcome.count++ == 0) outcome.first = this_call();
  if (good_ == nullptr) return;
  const Table& theirs = good_->table(scope);
  if (const auto same = theirs.find(site); same != theirs.end()) {
    for (const auto& [their_result, their_outcome] : same->second.by_result) {
      if (their_outcome.first.number == calls.count) calls.counterparts[their_result] = this_call();
    }
  }
}

const CallResults::Table& CallResults::table(const Scope& scope) const {
  static const Table none;
  const auto found = tables_.find(scope);
  return found == tables_.end() ? none : found->second;
}

// A kernel may lack the probe of the outer call, or make the call elsewhere; then any site counts.
std::map<int, uint64_t> CallResults::results_at(const Scope& scope, Site site) const {
  const Table& sites = table(scope);
  const bool exact = sites.contains(site);
  std::map<int, uint64_t> counts;
  for (const auto& [known, calls] : sites) {
    if (exact ? known != site : known.hook != site.hook) continue;
    for (const auto& [result, outcome] : calls.by_result) counts[result] += outcome.count;
  }
  return counts;
}

bool CallResults::watches(Hook hook) const {
  if (is_driver_op(hook)) {
    const auto& devices = model_.objects.all_devices();
    return !devices.empty() &&
           std::all_of(devices.begin(), devices.end(), [&](const DevicePtr& device) {
             const auto op = device->ops.find(hook);
             return !device->used || (op != device->ops.end() && op->second.armed);
           });
  }
  const Recording::Probe* probe = model_.recording.probe(hook);
  return probe != nullptr && probe->state != RT_PROBE_UNAVAILABLE;
}

std::optional<CallDifference> CallResults::first_difference(const Scope& test) const {
  std::optional<CallDifference> first;
  // A failure is the better lead: that one of the good run stayed away is often luck in a race.
  const auto rank = [](const CallDifference& call) { return std::pair(call.result == 0, call.at); };
  for (const auto& [site, calls] : table(test)) {
    const std::map<int, uint64_t> good = good_->results_at(test, site);
    if (good.empty() && !good_->watches(site.hook)) continue;
    const auto offer = [&, site = site](const CallDifference& call) {
      if (first && rank(*first) <= rank(call)) return;
      first = call;
      first->test = test.value_or("");
      first->good = good;
      first->bad = results_at(test, site);
      first->failures_only = is_post_hook(site.hook);
    };
    for (const auto& [result, outcome] : calls.by_result) {
      if (!good.contains(result) && (result != 0 || !good.empty())) offer(outcome.first);
    }
    for (const auto& [result, call] : calls.counterparts) {
      if (!calls.by_result.contains(result)) offer(call);
    }
  }
  return first;
}

}  // namespace rdmatrace
