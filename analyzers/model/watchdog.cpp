// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/watchdog.h"

#include <algorithm>

#include "analyzers/model/operations.h"
#include "base/strings.h"

namespace rdmatrace {

using namespace std::chrono_literals;

Watchdog::Watchdog(Feed& feed, const Recording& recording, LogLines& log, Sessions& sessions,
                   const Objects& objects)
    : feed_(feed), recording_(recording), objects_(objects) {
  feed.on<event::Tick>([this](const event::Tick&) {
    for (auto& [context, calls] : feed_.threads()) {
      if (context <= UINT32_MAX && !calls.empty()) look_at(context, calls);
    }
  });
  feed.on<event::Stack>([this](const event::Stack& e) { file(e); });
  // Timeouts and hung tasks come in bursts.
  const auto once_in_a_while = [this](rt_occasion occasion) {
    if (!last_snapshot_ || feed_.now() - *last_snapshot_ >= 500ms) request_snapshot(occasion);
  };
  sessions.timed_out.listen([=](const Timeout&) { once_in_a_while(RT_AT_TIMEOUT); });
  log.heard.listen([=](const LogLine& message) {
    if (message.kind == Message::Kind::hung_task) once_in_a_while(RT_AT_HUNG_TASK);
  });
}

// Nobody takes the requests when a file is analyzed.
void Watchdog::request(Lookup lookup) {
  if (requests_.size() < kMaxRequests) requests_.push_back(std::move(lookup));
}

bool Watchdog::is_heard(Lookup::Kind kind) const {
  constexpr ptrdiff_t kMaxUnanswered = 32;
  return requests_.size() < kMaxRequests &&
         std::count_if(requests_.begin(), requests_.end(),
                       [&](const Lookup& lookup) { return lookup.kind == kind; }) < kMaxUnanswered;
}

void Watchdog::request_snapshot(rt_occasion occasion) {
  last_snapshot_ = feed_.now();
  Lookup lookup{Lookup::Kind::snapshot, occasion};
  for (const auto& [address, qp] : objects_.qps()) lookup.qps.push_back(address);
  request(std::move(lookup));
}

void Watchdog::request_everything(rt_occasion occasion) {
  for (const auto& [context, calls] : feed_.threads()) {
    if (context <= UINT32_MAX)
      request({Lookup::Kind::stack, occasion, static_cast<uint32_t>(context)});
  }
  request_snapshot(occasion);
}

void Watchdog::look_at(uint32_t thread, Feed::Calls& calls) {
  const Time now = feed_.now();
  // A reset as a whole is always long; it is its steps that can be overdue.
  auto step = std::find_if(calls.begin(), calls.end(),
                           [](const Call& call) { return !call.phase.empty(); });
  Call& call = step == calls.end() ? calls.back() : *step;
  const Duration age = now - call.begin;
  if (age < (step == calls.end() ? 1s : 50ms) || now < call.next_sample || call.seen_outside)
    return;
  call.next_sample =
      now +
      std::clamp<Duration>(age < 1min ? std::min<Duration>(age / 2, 500ms) : age / 60, 100ms, 1min);
  request({Lookup::Kind::stack, RT_AT_OVERDUE, thread});
  const unsigned due = age >= 4s ? 2 : age >= 500ms ? 1 : 0;
  if (call.snapshots < due && (!last_snapshot_ || now - *last_snapshot_ >= 500ms)) {
    call.snapshots = due;
    request_snapshot(RT_AT_OVERDUE);
  }
}

void Watchdog::file(const event::Stack& event) {
  const std::string_view state = text_of(event, event.task_state);
  auto stack = std::make_shared<Stack>(Stack{time_of(event),
                                             event.thread,
                                             event.occasion,
                                             std::string(text_of(event, event.task)),
                                             state.empty() ? '?' : state[0],
                                             {}});
  for (const std::string_view frame : split(text_of(event, event.frames), "\n")) {
    if (stack->frames.size() < 64) stack->frames.emplace_back(frame);
  }
  if (workers_.size() == 4096) workers_.pop_front();
  workers_.push_back(stack);
  for (const auto& handler : handlers_) handler(stack);

  const auto thread = feed_.threads().find(event.thread);
  if (thread == feed_.threads().end()) return;
  // A function that ends in a tail call has no frame, so an inner call vouches for the outer ones.
  bool inside = false;
  const bool readable = stack->state == 'X' || (stack->state != 'R' && !stack->frames.empty());
  for (auto call = thread->second.rbegin(); call != thread->second.rend(); ++call) {
    inside = inside || stack->has_function(recording_.symbol(call->header().function).name);
    if (inside) {
      call->stack = stack;
      call->seen_outside.reset();
    } else if (readable && stack->time - call->begin >= 1s) {
      call->seen_outside = stack->time;
    }
  }
  const OperationPtr& operation = thread->second.back().operation;
  if (!operation || operation->stacks.size() == 256) return;
  // Slow operations are kept by the thousand, and sleep in the same few places.
  const auto same =
      std::find_if(operation->stacks.begin(), operation->stacks.end(),
                   [&](const StackPtr& known) { return known->frames == stack->frames; });
  operation->stacks.push_back(same == operation->stacks.end() ? stack : *same);
}

std::vector<StackPtr> Watchdog::workers_between(Time from, Time to) const {
  std::map<uint32_t, StackPtr> by_thread;
  for (const auto& stack : workers_) {
    if (stack->time >= from && stack->time <= to) by_thread[stack->thread] = stack;
  }
  std::vector<StackPtr> stacks;
  stacks.reserve(by_thread.size());
  for (const auto& [thread, stack] : by_thread) stacks.push_back(stack);
  return stacks;
}

}  // namespace rdmatrace
