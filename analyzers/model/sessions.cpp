// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/sessions.h"

namespace rdmatrace {

Sessions::Sessions(Feed& feed, Objects& objects) : feed_(feed), objects_(objects) {
  state_seen.listen([](const State& seen) { seen.session->state = seen.name; });
  feed.on_gap([this](const event::Cut&) {
    live_.clear();
    by_name_.clear();
  });
}

SessionPtr Sessions::at(Address address) const {
  const auto found = live_.find(address);
  return found == live_.end() ? nullptr : found->second;
}

SessionPtr Sessions::named(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  const std::optional<Time>& died = found->second->died;
  return died && feed_.now() - *died > std::chrono::seconds(1) ? nullptr : found->second;
}

// Each target numbers its own, so two may agree.
SessionPtr Sessions::known_to_target_as(uint32_t peer_id) const {
  SessionPtr only;
  for (const auto& [address, session] : live_) {
    if (session->peer_id != peer_id) continue;
    if (only) return nullptr;
    only = session;
  }
  return only;
}

SessionPtr Sessions::open(const Protocol& protocol, Address address, const std::string& name,
                          bool existing) {
  SessionPtr& session = live_[address];
  if (session && session->name == name) return session;
  session = std::make_shared<Session>(Session{&protocol, objects_.next_serial(), name});
  session->address = address;
  if (!existing) session->born = feed_.now();
  constexpr size_t kMaxNames = 65536;
  if (by_name_.size() == kMaxNames) by_name_.clear();
  by_name_[name] = session;
  opened(session);
  return session;
}

void Sessions::close(Address address) {
  const SessionPtr session = at(address);
  if (!session) return;
  session->died = feed_.now();
  closed(session);
  live_.erase(address);
}

}  // namespace rdmatrace
