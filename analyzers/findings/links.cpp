// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/links.h"

#include <algorithm>

namespace rdmatrace {

void link_to(Finding& finding, const Connection& connection) {
  if (connection.remote.port != 0)
    finding.links.push_back({Link::To::connection, connection.identity()});
  if (connection.channel && connection.channel->session)
    link_to(finding, *connection.channel->session);
  // Trouble at the target ends in trouble for the host's session.
  const ConnectionPtr peer = connection.peer.lock();
  if (peer && peer->channel && peer->channel->session) link_to(finding, *peer->channel->session);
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
  if (qp.connection) link_to(finding, *qp.connection);
  if (qp.channel && qp.channel->session) link_to(finding, *qp.channel->session);
}

Link consumer_link(const Owner& owner) {
  return {Link::To::consumer, std::hash<std::string>()(owner.name) + owner.pid};
}

Link service_link(std::string_view service) {
  return {Link::To::service, std::hash<std::string_view>()(service)};
}

}  // namespace rdmatrace
