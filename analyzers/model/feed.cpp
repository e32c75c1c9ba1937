// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/feed.h"

#include <algorithm>

namespace rdmatrace {

Address Call::object() const {
  const EventSchema& schema = *find_schema(entry.view().type());
  const bool has_object = !schema.fields.empty() && schema.fields[0].meaning == Meaning::address;
  return has_object ? schema.fields[0].integer(entry.view()) : 0;
}

Call* Call::within(Hook wanted) {
  Call* call = this;
  while (call != nullptr && call->hook != wanted) call = call->parent;
  return call;
}

std::vector<Hook> every_hook() {
  std::vector<Hook> hooks;
  for (const HookInfo& info : all_hooks()) hooks.push_back(info.hook);
  return hooks;
}

Feed::Feed() : handlers_(all_schemas().size() + 1) {
  on_gap([this](const event::Cut&) { threads_.clear(); });
}

void Feed::on_entry(const std::vector<Hook>& hooks, const CallHandler& handler) {
  for (const Hook hook : hooks) entries_[index_of(hook)].push_back(handler);
}

void Feed::on_return(const std::vector<Hook>& hooks, const CallHandler& handler) {
  for (const Hook hook : hooks) returns_[index_of(hook)].push_back(handler);
}

Call* Feed::current() {
  const auto thread = threads_.find(context_);
  return thread == threads_.end() || thread->second.empty() ? nullptr : &thread->second.back();
}

void Feed::push(Event event) {
  if (event.type() >= handlers_.size()) return;
  now_ = std::max(now_, event.time());
  context_ = context_of(event);

  const bool opens = event.has(RT_ENTRY) && event.hook() != Hook::none;
  if (opens) open(event);
  for (const EventSink& handler : handlers_[event.type()]) handler(event);
  if (opens) {
    for (const CallHandler& handler : entries_[index_of(event.hook())]) handler(*current());
  } else if (event.has(RT_RETURN) || event.type() == RT_EVENT_unreturned) {
    close(event);
  }
}

void Feed::open(Event entry) {
  constexpr size_t kMaxDepth = 64;
  std::deque<Call>& calls = threads_[context_];
  // No kernel nests this deep: their returns went missing with a damaged part of the trace.
  if (calls.size() == kMaxDepth) calls.clear();
  Call* parent = calls.empty() ? nullptr : &calls.back();
  Call& call = calls.emplace_back(Call{OwnedEvent(entry), entry.hook(), now_, parent});
  if (parent == nullptr) return;
  call.qp = parent->qp;
  call.connection = parent->connection;
  call.operation = parent->operation;
  call.queue = parent->queue;
}

void Feed::close(Event event) {
  const auto thread = threads_.find(context_);
  if (thread == threads_.end()) return;
  std::deque<Call>& calls = thread->second;
  const uint32_t id = event.header().call;
  const auto is_it = [&](const Call& call) { return call.header().call == id; };
  if (std::none_of(calls.rbegin(), calls.rend(), is_it)) return;

  const auto* result = event.as<event::Result>();
  for (bool found = false; !found; calls.pop_back()) {
    Call& call = calls.back();
    found = is_it(call);
    call.end = now_;
    if (call.parent != nullptr) call.parent->last_step = now_;
    if (found && result != nullptr) {
      call.result = result->result;
      call.returned = result->object;
      for (const CallHandler& handler : returns_[index_of(call.hook)]) handler(call);
    } else {
      for (const CallHandler& handler : unreturned_) handler(call);
    }
  }
  if (calls.empty()) threads_.erase(thread);
}

}  // namespace rdmatrace
