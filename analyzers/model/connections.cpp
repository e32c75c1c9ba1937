// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/connections.h"

#include <algorithm>
#include <utility>

#include "analyzers/model/operations.h"

namespace rdmatrace {

uint64_t Connection::identity() const {
  uint64_t hash = 0xcbf29ce484222325;
  const auto mix = [&](unsigned value) { hash = (hash ^ value) * 0x100000001b3; };
  for (const Endpoint& end : {std::min(local, remote), std::max(local, remote)}) {
    for (const uint8_t byte : end.ip) mix(byte);
    mix(end.port);
  }
  return hash;
}

Connections::Connections(Feed& feed, Objects& objects) : feed_(feed), objects_(objects) {
  feed.on<event::CmEvent>([this](const event::CmEvent& e) { on_cm_event(e); });
  feed.on_gap([this](const event::Cut&) {
    by_id_.clear();
    requests_.clear();
  });
  feed.on<event::CmCall>([this](const event::CmCall& e) { on_cm_call(e); });
  // NFS's server makes its QP outside the CM's handler. If that fails, it drops the request.
  const auto failed = std::make_shared<QpPtr>();
  feed.on_return({Hook::create_qp}, [failed](Call& call) {
    if (call.result != 0 && call.qp && !call.qp->connection) *failed = call.qp;
  });
  feed.on_entry({Hook::cm_destroy_id}, [this, failed](Call& call) {
    const auto found = by_id_.find(call.object());
    if (found == by_id_.end()) return;
    if (*failed && (*failed)->creator_tid == call.header().tid) {
      const QpPtr qp = std::exchange(*failed, nullptr);
      if (found->second->passive && !found->second->established) qp->connection = found->second;
    }
    call.connection = found->second;
    take_down(*found->second, 0);
    if (!found->second->passive) requests_.erase(found->second->identity());
    by_id_.erase(found);
  });
}

ConnectionPtr Connections::by_id(Address cm_id) {
  ConnectionPtr& connection = by_id_[cm_id];
  if (!connection) connection = std::make_shared<Connection>();
  return connection;
}

template <typename E>
ConnectionPtr Connections::update(const E& event) {
  ConnectionPtr connection = by_id(event.cm_id);
  connection->owner = {event.pid, std::string(text_of(event.owner))};
  if (event.device != 0) connection->device = objects_.live_device(event.device);
  std::copy_n(event.local, 16, connection->local.ip.begin());
  connection->local.port = event.local_port;
  // A failed address resolution forgets whom it was for.
  if (event.remote_port != 0) {
    std::copy_n(event.remote, 16, connection->remote.ip.begin());
    connection->remote.port = event.remote_port;
  }
  const QpPtr qp = objects_.qp(event.qp);
  if (qp) qp->connection = connection;
  if (Call* call = feed_.current()) {
    call->connection = connection;
    call->qp = qp;
  }
  return connection;
}

void Connections::on_cm_event(const event::CmEvent& event) {
  if (event.cm_event == kernel::kConnectRequest) by_id_.erase(event.cm_id);
  const ConnectionPtr connection = update(event);
  switch (event.cm_event) {
    case kernel::kConnectRequest: {
      connection->passive = true;
      connection->requested = feed_.now();
      const auto request = requests_.find(connection->identity());
      if (const ConnectionPtr peer =
              request == requests_.end() ? nullptr : request->second.lock()) {
        connection->peer = peer;
        peer->peer = connection;
        connection->paired = peer->paired = true;
        if (peer->channel && peer->channel->session)
          connection->origin = peer->channel->session->born;
      }
      break;
    }
    case kernel::kEstablished:
    case kernel::kConnectResponse:
      if (!connection->passive && !connection->established) answer(connection);
      connection->established = feed_.now();
      break;
    case kernel::kRejected:
      if (!connection->passive) answer(connection);
      break;
    case kernel::kDisconnected:
    case kernel::kDeviceRemoval: take_down(*connection, event.qp); break;
    default: break;
  }
}

void Connections::on_cm_call(const event::CmCall& event) {
  const ConnectionPtr connection = update(event);
  if (Event(event.header).has(RT_EXISTING)) return note_existing(connection, objects_.qp(event.qp));
  const Call* call = feed_.current();
  switch (Event(event.header).hook()) {
    case Hook::cm_resolve_addr:
      if (call == nullptr || !call->operation) break;
      connection->attempt = call->operation;
      call->operation->last_connection = connection;
      break;
    case Hook::cm_connect:
      connection->requested = feed_.now();
      requests_[connection->identity()] = connection;
      break;
    case Hook::cm_accept:
    case Hook::cm_reject:
      if (connection->passive) answer(connection);
      break;
    case Hook::cm_disconnect: take_down(*connection, event.qp); break;
    default: break;
  }
}

void Connections::note_existing(const ConnectionPtr& connection, const QpPtr& qp) {
  if (!qp || !qp->existing || connection->remote.port == 0) return;
  const QpPtr other = std::exchange(existing_[connection->identity()], qp).lock();
  if (!other || other == qp || !other->connection) return;
  connection->peer = other->connection;
  other->connection->peer = connection;
  connection->paired = other->connection->paired = true;
  Objects::join(qp, other);
}

void Connections::answer(const ConnectionPtr& connection) {
  constexpr size_t kMaxHandshakes = 20000;
  if (!connection->requested || connection->paired) return;
  if (handshakes_.size() == kMaxHandshakes) handshakes_.pop_front();
  handshakes_.push_back(
      {connection->identity(), connection->passive, *connection->requested, feed_.now()});
}

std::vector<Handshake> Connections::handshakes() const {
  return {handshakes_.begin(), handshakes_.end()};
}

void Connections::take_down(Connection& connection, Address qp) {
  const auto mark = [&](std::optional<Time>& time) { time = time.value_or(feed_.now()); };
  if (!connection.taken_down) {
    const Call* call = feed_.current();
    using Kind = Operation::Kind;
    const Kind kind =
        call != nullptr && call->operation ? call->operation->kind : Kind::qp_teardown;
    const bool reacts = call == nullptr || call->within(Hook::cm_event) != nullptr ||
                        kind == Kind::error_recovery || kind == Kind::target_release;
    if (!reacts) closed_on_request_.push_back(connection.identity());
    if (closed_on_request_.size() > 1024) closed_on_request_.pop_front();
    connection.on_request = std::find(closed_on_request_.rbegin(), closed_on_request_.rend(),
                                      connection.identity()) != closed_on_request_.rend();
  }
  mark(connection.taken_down);
  if (connection.on_request && connection.owner.pid == 0)
    last_closed_[connection.owner.name] = feed_.now();
  if (connection.on_request) last_closed_[""] = feed_.now();
  if (const ConnectionPtr peer = connection.peer.lock(); peer && !peer->taken_down) {
    peer->taken_down = connection.taken_down;
    peer->on_request = connection.on_request;
  }
  if (const QpPtr known = objects_.qp(qp)) mark(known->life->taken_down);
}

bool Connections::closed_on_request_since(const std::string& module, Time time) const {
  const auto last = last_closed_.find(module);
  return last != last_closed_.end() && last->second >= time;
}

void Connections::assign_channel(Event event, Channel described, Address cm_id, Address qp) {
  if (subject_of(event) != qp) described.address = subject_of(event);
  const auto channel = std::make_shared<const Channel>(std::move(described));
  const ConnectionPtr connection = cm_id == 0 ? nullptr : by_id(cm_id);
  if (connection) connection->channel = channel;
  const QpPtr known = objects_.qp(qp);
  if (known) {
    known->channel = channel;
    known->connection = connection;
  }
  Call* call = event.has(RT_ENTRY) ? feed_.current() : nullptr;
  if (call == nullptr) return;
  call->channel = channel;
  call->connection = connection;
  call->qp = known;
}

}  // namespace rdmatrace
