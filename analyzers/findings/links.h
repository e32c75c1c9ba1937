// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What findings can have in common, so that an effect goes under its cause.
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/objects.h"

namespace rdmatrace {

void link_to(Finding& finding, const Connection& connection);
void link_to(Finding& finding, const Session& session);
void link_to(Finding& finding, const Qp& qp, const QpLife& life);
Link consumer_link(const Owner& owner);
Link service_link(std::string_view service);
Link address_link(const Gid& address);
// A target's log names a session by its number alone.
inline Link peer_id_link(uint32_t peer_id) { return {Link::To::peer_id, peer_id}; }
Link device_link(std::string_view name);
// Port 0 is one that is not known.
Link port_link(std::string_view device, uint32_t port);
inline Link thread_link(uint32_t thread) { return {Link::To::thread, thread}; }
constexpr Link kAnyLoggedTrouble{Link::To::machine, 0};
constexpr Link kAnyFailedConnect{Link::To::machine, 1};

// Those who are using a device, or one of its ports, at this moment.
struct DeviceUsers {
  DeviceUsers() = default;
  DeviceUsers(const Objects& objects, const Device& device, uint32_t port = 0);
  DeviceUsers(const Objects& objects, const std::function<bool(const Qp&)>& uses_it);

  uint64_t qps = 0;
  QpPtr example;
  std::set<std::string> sessions;
  std::vector<Link> links;  // to their sessions, and to their connections' other ends
};

}  // namespace rdmatrace
