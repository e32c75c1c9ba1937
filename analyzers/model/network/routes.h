// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/network/counters.h"
#include "analyzers/model/watchdog.h"

namespace rdmatrace {

// The addresses of a QP and its peer; all zero where they are not known.
Gid local_address(const Qp& qp);
Gid remote_address(const Qp& qp);
// False if its peer is on the same device, or if it has none.
bool crosses_network(const Qp& qp);
// Null unless its peer is on this machine.
DevicePtr peer_device_of(const Qp& qp);
// When it failed or was taken down; nothing while it works.
std::optional<Time> end_of_service(const Qp& qp);

// Which devices talk over a network, to whom, and through which interfaces. It has the recorder
// sample their counters.
class Routes {
 public:
  // Of one device.
  struct Use {
    std::set<DevicePtr> peers;  // null for one that is not on this machine
    Gid local = {};             // of one of its QPs
    Gid remote = {};
    unsigned remotes = 0;        // 2 for any number above 1
    bool outlived_peer = false;  // a QP went on when its peer was gone
  };

  Routes(Feed& feed, Objects& objects, Watchdog& watchdog);

  std::map<DevicePtr, Use> uses() const;
  // 0 if unknown.
  uint32_t interface_mtu(const DevicePtr& device) const;
  // Its peer should be on this machine, and is not there or takes no packets.
  bool is_peer_gone(const Qp& qp) const;
  // Until when this machine's end of that connection worked; nothing if it has no such end.
  std::optional<Time> served_until(uint64_t connection) const;

 private:
  void read_path(const event::QpPath& path);
  void join_by_socket(const QpPtr& qp, const Endpoint& own, const Endpoint& other);
  void read_setting(const event::Setting& setting);
  void guess_peer_device(const QpPtr& qp);
  void retire(const Qp& qp);
  void sample(Duration unless_within);

  Feed& feed_;
  Objects& objects_;
  Watchdog& watchdog_;
  std::map<DevicePtr, Use> past_uses_;
  std::map<std::string, uint32_t> mtus_;  // by interface
  std::map<uint64_t, Time> ends_;         // by connection
  std::deque<uint64_t> ends_in_order_;
  std::map<std::pair<Endpoint, Endpoint>, std::weak_ptr<Qp>> unjoined_;
  Time last_sample_{};
};

}  // namespace rdmatrace
