// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/links.h"

#include <algorithm>

#include "analyzers/model/network/routes.h"

namespace rdmatrace {

namespace {

void link_to_ends(Finding& finding, const Connection& connection) {
  if (connection.remote.port != 0)
    finding.links.push_back({Link::To::connection, connection.identity()});
  if (connection.channel && connection.channel->session)
    link_to(finding, *connection.channel->session);
  // Trouble at the target ends in trouble for the host's session.
  const ConnectionPtr peer = connection.peer.lock();
  if (peer && peer->channel && peer->channel->session) link_to(finding, *peer->channel->session);
}

}  // namespace

void link_to(Finding& finding, const Connection& connection) {
  link_to_ends(finding, connection);
  if (connection.remote.port != 0) finding.links.push_back(address_link(connection.remote.ip));
  if (!connection.device) return;
  finding.links.push_back(device_link(connection.device->name));
  finding.links.push_back(port_link(connection.device->name, 0));
}

void link_to(Finding& finding, const Session& session) {
  finding.links.push_back({Link::To::session, session.serial});
}

void link_to(Finding& finding, const Qp& qp, const QpLife& life) {
  finding.links.push_back({Link::To::qp, life.serial});
  if (life.peer_life != 0) {
    finding.links.push_back({Link::To::qp, life.peer_life});
  } else if (life.dest_qp_num != 0 && !(qp.connection && qp.connection->remote.port != 0)) {
    // With nothing better, the numbers find the other end in the peer's trace.
    const auto [low, high] = std::minmax(qp.qp_num, life.dest_qp_num);
    finding.links.push_back({Link::To::qp_pair, uint64_t{low} << 32 | high});
  }
  finding.links.push_back(device_link(qp.device->name));
  finding.links.push_back(port_link(qp.device->name, qp.port));
  if (const Gid remote = remote_address(qp); remote != Gid{})
    finding.links.push_back(address_link(remote));
  if (qp.connection) link_to_ends(finding, *qp.connection);
  if (qp.channel && qp.channel->session) link_to(finding, *qp.channel->session);
}

Link consumer_link(const Owner& owner) {
  return {Link::To::consumer, std::hash<std::string>()(owner.name) + owner.pid};
}

Link service_link(std::string_view service) {
  return {Link::To::service, std::hash<std::string_view>()(service)};
}

Link address_link(const Gid& address) {
  return {Link::To::address, std::hash<std::string>()({address.begin(), address.end()})};
}

Link device_link(std::string_view name) {
  return {Link::To::device, std::hash<std::string_view>()(name)};
}

Link port_link(std::string_view device, uint32_t port) {
  return {Link::To::port, std::hash<std::string_view>()(device) + port};
}

DeviceUsers::DeviceUsers(const Objects& objects, const Device& device, uint32_t port)
    : DeviceUsers(objects, [&](const Qp& qp) {
        return qp.device.get() == &device && (port == 0 || qp.port == 0 || qp.port == port);
      }) {}

DeviceUsers::DeviceUsers(const Objects& objects, const std::function<bool(const Qp&)>& uses_it) {
  constexpr size_t kMaxLinks = 1024;
  std::set<Link> all;
  for (const auto& [address, qp] : objects.qps()) {
    if (serves_its_device(*qp) || !uses_it(*qp)) continue;
    ++qps;
    if (!example || qp->life->serial < example->life->serial) example = qp;
    Finding scratch;
    if (qp->connection) link_to_ends(scratch, *qp->connection);
    if (qp->channel && qp->channel->session) {
      link_to(scratch, *qp->channel->session);
      sessions.insert(qp->channel->session->name);
    }
    all.insert(scratch.links.begin(), scratch.links.end());
  }
  // The sessions sort last, and matter most.
  links.assign(std::prev(all.end(), static_cast<ptrdiff_t>(std::min(all.size(), kMaxLinks))),
               all.end());
}

}  // namespace rdmatrace
