// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/objects.h"
#include "analyzers/model/signal.h"

namespace rdmatrace {

// A command that its protocol gave up waiting for.
struct Timeout {
  // What was still to come for it.
  enum class Awaits { nothing, reply, send_and_reply, reply_and_maybe_send };

  Time time{};
  Channel channel;
  Owner owner;
  std::string command;
  uint32_t tag = 0;
  // Unknown where only the log shows it.
  std::optional<Awaits> awaits = {};
  uint32_t opcode = 0;
  QpPtr qp = {};
  bool while_connecting = false;
  // The QP's counts and queues follow from the same probe, on the same thread.
  Hook hook = Hook::none;
  uint32_t tid = 0;
};

// The sessions of all protocols, which keep them up to date.
class Sessions {
 public:
  struct State {
    SessionPtr session;
    std::string name;
    bool live;
  };

  Sessions(Feed& feed, Objects& objects);

  // Each is null if there is none. A name stays known for a while after the session's end.
  SessionPtr at(Address address) const;
  SessionPtr named(const std::string& name) const;
  SessionPtr known_to_target_as(uint32_t peer_id) const;
  const std::unordered_map<Address, SessionPtr>& live() const { return live_; }

  // The session at that address, which is a new one if it has another name.
  SessionPtr open(const Protocol& protocol, Address address, const std::string& name,
                  bool existing);
  void close(Address address);

  Signal<SessionPtr> opened;
  Signal<SessionPtr> closed;
  Signal<State> state_seen;
  Signal<Timeout> timed_out;

 private:
  Feed& feed_;
  Objects& objects_;
  std::unordered_map<Address, SessionPtr> live_;
  std::map<std::string, SessionPtr> by_name_;
};

}  // namespace rdmatrace
