// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/links.h"

#include <linux/if.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace rdmatrace {
namespace {

// The binary is static, and Debian has no such libmnl.
template <typename T>
T netlink_value(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof(value), bytes.size()));
  return value;
}

// Empty if the message, which starts with a T, has no such attribute.
template <typename T>
std::string_view netlink_attribute(std::string_view message, unsigned type) {
  for (size_t at = NLMSG_ALIGN(sizeof(T)); at + sizeof(rtattr) <= message.size();) {
    const auto header = netlink_value<rtattr>(message.substr(at));
    if (header.rta_len < sizeof(rtattr)) break;
    if (header.rta_type == type)
      return message.substr(at + sizeof(rtattr), header.rta_len - sizeof(rtattr));
    at += RTA_ALIGN(header.rta_len);
  }
  return {};
}

}  // namespace

LinkWatch::LinkWatch(Post post)
    : post_(std::move(post)),
      socket_(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE)) {
  const sockaddr_nl groups{AF_NETLINK, 0, 0, RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  const bool bound =
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&groups), sizeof(groups)) == 0;
  note_state(bound ? "watched" : "unseen");
}

void LinkWatch::note_state(std::string_view state) {
  Builder<event::Setting> setting;
  setting.set(&event::Setting::scope, "recorder")
      .set(&event::Setting::key, "links")
      .set(&event::Setting::value, state);
  post_(std::move(setting));
}

void LinkWatch::drain() {
  static std::array<char, 65536> buffer;
  for (ssize_t got = 0; (got = recv(socket_.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    for (std::string_view rest(buffer.data(), got); rest.size() >= sizeof(nlmsghdr);) {
      const auto header = netlink_value<nlmsghdr>(rest);
      if (header.nlmsg_len < sizeof(header)) break;
      const std::string_view message = rest.substr(0, header.nlmsg_len).substr(sizeof(header));
      const unsigned type = header.nlmsg_type;
      if (type == RTM_NEWLINK || type == RTM_DELLINK) read_link(message, type == RTM_NEWLINK);
      if (type == RTM_NEWADDR || type == RTM_DELADDR) read_address(message, type == RTM_NEWADDR);
      rest.remove_prefix(std::min<size_t>(rest.size(), NLMSG_ALIGN(header.nlmsg_len)));
    }
  }
  if (errno == ENOBUFS) note_state("unseen");
}

void LinkWatch::read_link(std::string_view message, bool present) {
  const auto info = netlink_value<ifinfomsg>(message);
  // A bridge tells of its ports in the same messages.
  if (info.ifi_family != AF_UNSPEC) return;
  Builder<event::Link> link;
  link->mtu = netlink_value<uint32_t>(netlink_attribute<ifinfomsg>(message, IFLA_MTU));
  link->up = present && (info.ifi_flags & IFF_UP) != 0 ? 1 : 0;
  link->carrier = present && (info.ifi_flags & IFF_LOWER_UP) != 0 ? 1 : 0;
  netlink_attribute<ifinfomsg>(message, IFLA_IFNAME).copy(link->interface, IFNAMSIZ - 1);
  const std::tuple<uint32_t, bool, bool> state{link->mtu, link->up, link->carrier};
  if (std::exchange(links_[info.ifi_index], state) != state) post_(std::move(link));
  if (!present) links_.erase(info.ifi_index);
}

void LinkWatch::read_address(std::string_view message, bool present) {
  // IFA_ADDRESS is the other end's on a point-to-point link.
  std::string_view ip = netlink_attribute<ifaddrmsg>(message, IFA_LOCAL);
  if (ip.empty()) ip = netlink_attribute<ifaddrmsg>(message, IFA_ADDRESS);
  if (ip.size() != 4 && ip.size() != 16) return;
  Builder<event::IpAddress> address;
  address->ip[10] = address->ip[11] = 0xff;
  std::memcpy(std::end(address->ip) - ip.size(), ip.data(), ip.size());
  address->present = present ? 1 : 0;
  post_(std::move(address));
}

}  // namespace rdmatrace
