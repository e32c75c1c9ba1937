// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/objects.h"

namespace rdmatrace {

// One end's view of a connection being set up. The request left before it arrived, and so did the
// answer: that bounds the difference between two machines' clocks.
struct Handshake {
  uint64_t identity;
  bool passive;
  Time requested;
  Time answered;
};

// The connection manager's ids, and the channels that they carry.
class Connections {
 public:
  Connections(Feed& feed, Objects& objects);

  // Only those whose other end is not in this trace.
  std::vector<Handshake> handshakes() const;

  // For a protocol whose event tells what a connection and its QP are for.
  void assign_channel(Event event, Channel described, Address cm_id, Address qp);
  // Whether somebody has asked for a connection of that module to go, between then and now. An
  // empty name is any owner.
  bool closed_on_request_since(const std::string& module, Time time) const;

 private:
  template <typename E>
  ConnectionPtr update(const E& event);
  ConnectionPtr by_id(Address cm_id);
  void on_cm_event(const event::CmEvent& event);
  void on_cm_call(const event::CmCall& event);

  void answer(const ConnectionPtr& connection);
  void note_existing(const ConnectionPtr& connection, const QpPtr& qp);
  void take_down(Connection& connection, Address qp);

  Feed& feed_;
  Objects& objects_;
  std::unordered_map<Address, ConnectionPtr> by_id_;
  std::unordered_map<uint64_t, std::weak_ptr<Connection>> requests_;
  std::deque<Handshake> handshakes_;
  std::unordered_map<uint64_t, std::weak_ptr<Qp>> existing_;  // by their connections' identity
  std::map<std::string, Time> last_closed_;                   // on request, by the owner's module
  std::deque<uint64_t> closed_on_request_;                    // the last few, for their other ends
};

}  // namespace rdmatrace
