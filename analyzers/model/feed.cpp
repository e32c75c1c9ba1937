// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/feed.h"

#include <algorithm>
#include <utility>

namespace rdmatrace {
namespace {

// Growing the lists of all hooks step by step would be much of the cost of a short log.
void subscribe(std::vector<Feed::CallHandler>& handlers, const Feed::CallHandler& handler) {
  constexpr size_t kUsual = 4;
  handlers.reserve(kUsual);
  handlers.push_back(handler);
}

}  // namespace

Call::Call(OwnedEvent event, Time now, Call* caller)
    : entry(std::move(event)), hook(entry.view().hook()), begin(now), parent(caller) {
  if (parent == nullptr) return;
  qp = parent->qp;
  connection = parent->connection;
  operation = parent->operation;
  channel = parent->channel;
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
  on_gap([this](const event::Cut&) {
    threads_.clear();
    own_.reset();
  });
}

void Feed::on_entry(const std::vector<Hook>& hooks, const CallHandler& handler) {
  for (const Hook hook : hooks) subscribe(entries_[index_of(hook)], handler);
}

void Feed::on_return(const std::vector<Hook>& hooks, const CallHandler& handler) {
  for (const Hook hook : hooks) subscribe(returns_[index_of(hook)], handler);
}

Feed::Calls* Feed::own_calls() {
  if (!own_) own_ = threads_.find(context_);
  return *own_ == threads_.end() ? nullptr : &(*own_)->second;
}

Feed::Calls& Feed::add_thread() {
  if (spare_threads_.empty()) {
    own_ = threads_.try_emplace(context_).first;
  } else {
    spare_threads_.back().key() = context_;
    own_ = threads_.insert(std::move(spare_threads_.back())).position;
    spare_threads_.pop_back();
  }
  return (*own_)->second;
}

Call* Feed::current() {
  Calls* calls = own_calls();
  return calls == nullptr || calls->empty() ? nullptr : &calls->back();
}

void Feed::push(Event event) {
  if (event.type() >= handlers_.size()) return;
  now_ = std::max(now_, event.time());
  if (std::exchange(context_, context_of(event)) != context_of(event)) own_.reset();
  const bool opens = event.has(RT_ENTRY) && event.hook() != Hook::none;
  if (opens) open(event);
  for (const EventSink& handler : handlers_[event.type()]) handler(event);
  if (Call* call = opens ? current() : nullptr) {
    for (const CallHandler& handler : entries_[index_of(event.hook())]) handler(*call);
  } else if (event.has(RT_RETURN) || event.type() == RT_EVENT_unreturned) {
    close(event);
  }
}

void Feed::open(Event entry) {
  constexpr size_t kMaxDepth = 64;
  Calls& calls = own_calls() != nullptr ? *own_calls() : add_thread();
  // No kernel nests this deep: their returns went missing with a damaged part of the trace.
  if (calls.size() == kMaxDepth) calls.clear();
  if (calls.size() == calls.capacity()) {
    calls.reserve(2 * calls.size() + 1);
    for (size_t i = 1; i < calls.size(); ++i) calls[i].parent = &calls[i - 1];
  }
  Call* parent = calls.empty() ? nullptr : &calls.back();
  if (spare_entries_.empty()) {
    calls.emplace_back(OwnedEvent(entry), now_, parent);
    return;
  }
  spare_entries_.back().assign(entry);
  calls.emplace_back(std::move(spare_entries_.back()), now_, parent);
  spare_entries_.pop_back();
}

void Feed::close(Event event) {
  if (own_calls() == nullptr) return;
  Calls& calls = *own_calls();
  const uint32_t id = event.header().call;
  const auto is_it = [&](const Call& call) { return call.header().call == id; };
  if (std::none_of(calls.rbegin(), calls.rend(), is_it)) return;

  const auto* result = event.as<event::Result>();
  const auto* answer = event.as<event::FirmwareAnswer>();
  for (bool found = false; !found; calls.pop_back()) {
    Call& call = calls.back();
    found = is_it(call);
    call.end = now_;
    if (call.parent != nullptr) call.parent->last_step = now_;
    if (found && (result != nullptr || answer != nullptr)) {
      call.result = result != nullptr ? result->result : answer->result;
      call.returned = result != nullptr ? result->object : 0;
      for (const CallHandler& handler : returns_[index_of(call.hook)]) handler(call);
    } else {
      for (const CallHandler& handler : unreturned_) handler(call);
    }
    spare_entries_.push_back(std::move(call.entry));
  }
  if (calls.empty())
    spare_threads_.push_back(threads_.extract(*std::exchange(own_, threads_.end())));
}

}  // namespace rdmatrace
