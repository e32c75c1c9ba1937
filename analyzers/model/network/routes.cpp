// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/network/routes.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

bool has_endpoints(const Qp& qp) { return qp.connection && qp.connection->remote.port != 0; }

void add_use(std::map<DevicePtr, Routes::Use>& uses, const Qp& qp, Time now) {
  if (!crosses_network(qp)) return;
  Routes::Use& use = uses[qp.device];
  // A connect that nobody answered has had no peer.
  if (!qp.connection || qp.connection->established || qp.existing)
    use.peers.insert(peer_device_of(qp));
  if (const Gid remote = remote_address(qp); remote != Gid{}) {
    use.remotes = use.remotes == 0 ? 1 : remote == use.remote ? use.remotes : 2;
    if (remote > use.remote) std::tie(use.local, use.remote) = std::pair(local_address(qp), remote);
  }
  const QpPtr peer = qp.life->peer.lock();
  const std::optional<Time> gone = peer ? end_of_service(*peer) : qp.life->peer_gone;
  // News of a disconnect takes a moment.
  use.outlived_peer |= gone && end_of_service(qp).value_or(now) - *gone > 250ms;
}

}  // namespace

Gid local_address(const Qp& qp) {
  return has_endpoints(qp) ? qp.connection->local.ip : qp.life->route.source;
}

Gid remote_address(const Qp& qp) {
  return has_endpoints(qp) ? qp.connection->remote.ip : qp.life->dest_gid;
}

DevicePtr peer_device_of(const Qp& qp) {
  const ConnectionPtr peer = qp.connection ? qp.connection->peer.lock() : nullptr;
  return peer && peer->device ? peer->device : qp.life->route.peer_device;
}

bool crosses_network(const Qp& qp) {
  if (serves_its_device(qp) || qp.type != kernel::kRc) return false;
  if (const DevicePtr peer = peer_device_of(qp)) return peer != qp.device;
  const Gid remote = remote_address(qp);
  if (remote != Gid{}) return remote != local_address(qp) && !qp.device->gids.contains(remote);
  // One that is older than the recording may be connected without our knowing.
  return qp.life->dest_qp_num != 0 || (qp.existing && !qp.life->queues);
}

std::optional<Time> end_of_service(const Qp& qp) {
  const QpLife& life = *qp.life;
  Time end = std::min(life.taken_down.value_or(Time::max()), qp.died.value_or(Time::max()));
  const auto note = [&](const auto& error) { end = error ? std::min(end, time_of(*error)) : end; };
  note(life.first_error);
  note(life.first_flush);
  note(life.error_event);
  note(life.nak);
  note(life.terminate);
  return end == Time::max() ? std::nullopt : std::optional(end);
}

Routes::Routes(Feed& feed, Objects& objects, Watchdog& watchdog)
    : feed_(feed), objects_(objects), watchdog_(watchdog) {
  feed.on<event::QpPath>([this](const event::QpPath& e) { read_path(e); });
  feed.on<event::Setting>([this](const event::Setting& e) { read_setting(e); });
  feed.on<event::Link>([this](const event::Link& e) {
    const auto known = mtus_.find(std::string(text_of(e.interface)));
    if (known != mtus_.end()) known->second = e.mtu;
  });
  feed.on_return({Hook::modify_qp}, [this](Call& call) { guess_peer_device(call.qp); });
  feed.on<QueueContents>([this](const QueueContents& e) { guess_peer_device(objects_.qp(e.qp)); });
  feed.on_entry({Hook::modify_qp}, [this](Call& call) {
    const auto* args = call.args<event::ModifyQp>();
    if (call.qp && args != nullptr && (args->mask & kernel::kAttrState) != 0 &&
        args->state == kernel::kReset)
      retire(*call.qp);
  });
  objects.on_qp_death([this](const QpPtr& qp) { retire(*qp); });
  feed.on<event::Tick>([this](const event::Tick&) { sample(900ms); });
  feed.on<event::Completion>([this](const event::Completion& e) {
    if (e.status != kernel::kSuccess && e.status != kernel::kFlush) sample(100ms);
  });
}

void Routes::read_path(const event::QpPath& path) {
  const QpPtr qp = objects_.qp(path.qp);
  if (!qp) return;
  QpRoute& route = qp->life->route;
  const auto take = [](Gid& to, const auto& from) {
    if (std::to_array(from) != Gid{}) to = std::to_array(from);
  };
  take(route.source, path.source);
  take(qp->life->dest_gid, path.destination);
  if (path.source_port != 0)
    join_by_socket(qp, {route.source, path.source_port},
                   {qp->life->dest_gid, path.destination_port});
  if (path.mtu != 0) route.mtu = path.mtu;
  if (path.interface[0] != 0) route.interface = text_of(path.interface);
  if (path.timeout != 0)
    std::tie(route.timeout, qp->life->retry_count) = std::pair(path.timeout, path.retry_cnt);
}

// An iWARP QP does not know its peer's number.
void Routes::join_by_socket(const QpPtr& qp, const Endpoint& own, const Endpoint& other) {
  constexpr size_t kMaxUnjoined = 16384;
  const auto waiting = unjoined_.extract({other, own});
  const QpPtr peer = waiting ? waiting.mapped().lock() : nullptr;
  if (peer && !peer->died) return Objects::join(qp, peer);
  if (unjoined_.size() == kMaxUnjoined) unjoined_.clear();
  unjoined_[{own, other}] = qp;
}

// The scope is "device/NAME" or "device/NAME/PORT".
void Routes::read_setting(const event::Setting& setting) {
  const std::string_view key = text_of(setting, setting.key);
  if (key != "parent" && key != "netdev" && key != "mtu") return;
  const auto scope = split(text_of(setting, setting.scope), "/");
  const DevicePtr device =
      scope.size() > 1 && scope[0] == "device" ? objects_.device_named(scope[1]) : nullptr;
  if (!device) return;
  const uint32_t port = scope.size() > 2 ? parse_number<uint8_t>(scope[2]).value_or(1) : 1;
  const std::string_view value = text_of(setting, setting.value);
  if (key == "mtu") {
    mtus_[device->interfaces[port]] = parse_number<uint32_t>(value).value_or(0);
  } else {
    device->interfaces[port] = value;
  }
}

// An older trace has no addresses. Mirrored numbers then give the likely device, but prove no peer.
void Routes::guess_peer_device(const QpPtr& qp) {
  if (!qp || qp->life->dest_qp_num == 0 || qp->life->route.peer_device ||
      remote_address(*qp) != Gid{})
    return;
  for (const auto& [address, device] : objects_.devices()) {
    const QpPtr other = objects_.qp_numbered(device->name, qp->life->dest_qp_num);
    if (!other || other->life->dest_qp_num != qp->qp_num || other->life->route.peer_device)
      continue;
    qp->life->route.peer_device = device;
    other->life->route.peer_device = qp->device;
    return;
  }
}

void Routes::retire(const Qp& qp) {
  constexpr size_t kMaxEnds = 20000;
  const Time end = end_of_service(qp).value_or(feed_.now());
  if (const QpPtr peer = qp.life->peer.lock()) peer->life->peer_gone = end;
  if (!crosses_network(qp)) return;
  add_use(past_uses_, qp, feed_.now());
  if (!has_endpoints(qp)) return;
  ends_[qp.connection->identity()] = end;
  ends_in_order_.push_back(qp.connection->identity());
  if (ends_in_order_.size() <= kMaxEnds) return;
  ends_.erase(ends_in_order_.front());
  ends_in_order_.pop_front();
}

void Routes::sample(Duration unless_within) {
  if (feed_.now() - last_sample_ < unless_within) return;
  last_sample_ = feed_.now();
  if (!watchdog_.is_heard(Lookup::Kind::counters)) return;
  Lookup lookup{Lookup::Kind::counters, RT_AT_SAMPLE};
  // Also when its QPs are gone, since their last second counts too.
  for (const auto& [device, use] : uses()) {
    if (device->driver != nullptr && !device->driver->counters.empty() && !device->removal)
      lookup.counters[device->name] = Counters::names_to_sample(*device->driver);
  }
  if (!lookup.counters.empty()) watchdog_.request(std::move(lookup));
}

std::map<DevicePtr, Routes::Use> Routes::uses() const {
  std::map<DevicePtr, Use> uses = past_uses_;
  for (const auto& [address, qp] : objects_.qps()) add_use(uses, *qp, feed_.now());
  return uses;
}

uint32_t Routes::interface_mtu(const DevicePtr& device) const {
  if (!device || device->interfaces.size() != 1) return 0;
  const auto mtu = mtus_.find(device->interfaces.begin()->second);
  return mtu == mtus_.end() ? 0 : mtu->second;
}

bool Routes::is_peer_gone(const Qp& qp) const {
  if (const QpPtr peer = Objects::peer_of(qp)) {
    const uint32_t state = peer->state.value_or(kernel::kRts);
    return end_of_service(*peer) ||
           (!qp.device->is_iwarp() && (state < kernel::kRtr || state == kernel::kErr));
  }
  if (qp.life->peer_life != 0) return true;
  // An iWARP device's GIDs are no addresses.
  if (qp.device->is_iwarp()) return false;
  const auto& devices = objects_.devices();
  return std::any_of(devices.begin(), devices.end(), [&](const auto& entry) {
    return !qp.existing && entry.second->gids.contains(remote_address(qp));
  });
}

std::optional<Time> Routes::served_until(uint64_t connection) const {
  for (const auto& [address, qp] : objects_.qps()) {
    if (has_endpoints(*qp) && qp->connection->identity() == connection)
      return end_of_service(*qp).value_or(feed_.now());
  }
  const auto end = ends_.find(connection);
  return end == ends_.end() ? std::nullopt : std::optional(end->second);
}

}  // namespace rdmatrace
