// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>

#include "analyzers/model/types.h"
#include "traces/events/schema.h"

namespace rdmatrace {

struct FailedCommand;

struct Call {
  Call(OwnedEvent event, Time now, Call* caller);
  OwnedEvent entry;
  Hook hook;
  Time begin;
  Call* parent;
  Time end{};
  int result = 0;
  Address returned = 0;

  // What it acts on. Nested calls inherit these.
  QpPtr qp = {};
  ConnectionPtr connection = {};
  std::shared_ptr<Operation> operation = {};
  ChannelPtr channel = {};

  Duration in_driver{};
  uint32_t driver_function = 0;
  Duration in_steps{};   // in nested calls that are costed on their own
  Duration in_phases{};  // in nested calls that are phases of their own
  std::string_view phase = {};
  uint32_t mrs_made = 0;
  std::shared_ptr<FailedCommand> failed_command = {};  // the first one to the firmware within it
  bool failure_told = false;  // a check accounts for its failure, or for that of a call within
  std::optional<event::Transition> transition = {};
  bool transition_allowed = true;

  Time last_step{};  // when a nested call last ended
  Time next_sample{};
  unsigned snapshots = 0;
  StackPtr stack = {};  // the last one that showed the thread inside
  std::optional<Time> seen_outside = {};

  const rt_header& header() const { return entry.view().header(); }
  Duration duration() const { return end - begin; }
  template <typename T>
  const T* args() const {
    return entry.view().as<T>();
  }
  Address object() const { return subject_of(entry.view()); }
  // The nearest enclosing call with that hook, or itself.
  Call* within(Hook wanted);
  const Call* within(Hook wanted) const { return const_cast<Call*>(this)->within(wanted); }
};

// Hands each event to those who asked for its kind, in the order in which they asked, and keeps
// the calls that are open on each thread.
class Feed {
 public:
  using CallHandler = std::function<void(Call&)>;
  using Calls = std::vector<Call>;  // the outermost first
  using Threads = std::map<uint64_t, Calls>;

  Feed();

  template <typename T, typename Handler>
  void on(Handler handler) {
    handlers_[kEventId<T>].emplace_back([handler](Event event) { handler(*event.as<T>()); });
  }
  void on_entry(const std::vector<Hook>& hooks, const CallHandler& handler);
  void on_return(const std::vector<Hook>& hooks, const CallHandler& handler);
  // What was known of calls and objects no longer holds, and the live ones are restated next.
  void on_gap(std::function<void(const event::Cut&)> handler) {
    on<event::Cut>([handler = std::move(handler)](const event::Cut& cut) {
      if (cut.reason != RT_CUT_SIZE) handler(cut);
    });
  }
  // The call is over, but nobody knows since when or with what result.
  void on_unreturned(CallHandler handler) { unreturned_.push_back(std::move(handler)); }

  void push(Event event);

  // The innermost open call where the present event happened; for an entry, that call itself.
  Call* current();
  Threads& threads() { return threads_; }
  const Threads& threads() const { return threads_; }
  Time now() const { return now_; }
  // Where the present event happened.
  uint32_t thread() const { return static_cast<uint32_t>(context_); }

 private:
  Calls* own_calls();
  Calls& add_thread();
  void open(Event entry);
  void close(Event event);

  std::vector<std::vector<EventSink>> handlers_;
  std::array<std::vector<CallHandler>, kHookCount> entries_;
  std::array<std::vector<CallHandler>, kHookCount> returns_;
  std::vector<CallHandler> unreturned_;
  Threads threads_;
  uint64_t context_ = 0;
  // Calls come and go by the million, so their memory is used again, and the last look-up too.
  std::optional<Threads::iterator> own_;
  std::vector<Threads::node_type> spare_threads_;
  std::vector<OwnedEvent> spare_entries_;
  Time now_{};
};

std::vector<Hook> every_hook();

}  // namespace rdmatrace
