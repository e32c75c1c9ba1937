// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <utility>

#include "analyzers/model/log/kernel_log.h"
#include "analyzers/model/objects.h"
#include "analyzers/model/recording.h"
#include "analyzers/model/sessions.h"
#include "traces/events/lookup.h"

namespace rdmatrace {

// Asks for stacks and snapshots when something is overdue, and files the answers.
class Watchdog {
 public:
  Watchdog(Feed& feed, const Recording& recording, LogLines& log, Sessions& sessions,
           const Objects& objects);

  void on_stack(std::function<void(const StackPtr&)> handler) {
    handlers_.push_back(std::move(handler));
  }
  void request(Lookup lookup);
  // False while such requests pile up: a costly one is then not worth making.
  bool is_heard(Lookup::Kind kind) const;
  void request_snapshot(rt_occasion occasion);
  // Also the stacks of all open calls.
  void request_everything(rt_occasion occasion);
  std::vector<Lookup> take_requests() { return std::exchange(requests_, {}); }

  // The last stack of each thread that a snapshot found blocked or busy in that time.
  std::vector<StackPtr> workers_between(Time from, Time to) const;

 private:
  static constexpr size_t kMaxRequests = 1024;

  void look_at(uint32_t thread, Feed::Calls& calls);
  void file(const event::Stack& event);

  Feed& feed_;
  const Recording& recording_;
  const Objects& objects_;
  std::vector<std::function<void(const StackPtr&)>> handlers_;
  std::vector<Lookup> requests_;
  std::optional<Time> last_snapshot_;
  std::deque<StackPtr> workers_;
};

}  // namespace rdmatrace
