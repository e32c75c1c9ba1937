// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The order is that of InfiniBand and RoCE.
#include <arpa/inet.h>

#include "tests/unit/support/story.h"

namespace rdmatrace::test {
namespace {

constexpr uint32_t kAddressResolved = 0;
constexpr uint32_t kRouteResolved = 2;
constexpr int kNobodyListens = 8;

void store_ip(uint8_t* place, const std::string& ip) {
  const std::string wide = ip.find(':') == std::string::npos ? "::ffff:" + ip : ip;
  EXPECT_EQ(inet_pton(AF_INET6, wide.c_str(), place), 1) << ip << " is no address";
}

}  // namespace

template <typename E>
Builder<E> Story::between(const CmEnd& end, const CmEnd& peer) const {
  const QpTraits& traits = qps_.at(end.qp).traits;
  Builder<E> event;
  event->cm_id = cm_id_of(end.qp);
  event->qp = end.qp;
  event->device = traits.device;
  event->pid = traits.pid;
  traits.owner.copy(event->owner, sizeof(event->owner));
  store_ip(event->local, end.ip);
  store_ip(event->remote, peer.ip);
  event->local_port = end.port;
  event->remote_port = peer.port;
  return event;
}

void Story::cm_event(const CmEnd& end, const CmEnd& peer, uint32_t type, int status) {
  if (end.qp == 0) return;
  auto event = between<event::CmEvent>(end, peer);
  event->cm_event = type;
  event->status = status;
  enter(Hook::cm_event, event);
  leave();
}

void Story::request_connection(const CmEnd& active, const CmEnd& passive) {
  if (active.qp == 0) return;
  auto resolve = between<event::CmCall>(active, passive);
  resolve->qp = resolve->device = 0;
  enter(Hook::cm_resolve_addr, resolve);
  leave();
  cm_event(active, passive, kAddressResolved);
  modify_qp(active.qp, kernel::kInit);
  cm_event(active, passive, kRouteResolved);
  enter(Hook::cm_connect, between<event::CmCall>(active, passive));
  leave();
}

void Story::enter_connect_request(const CmEnd& passive, const CmEnd& active) {
  auto request = between<event::CmEvent>(passive, active);
  request->qp = 0;
  request->cm_event = kernel::kConnectRequest;
  enter(Hook::cm_event, request);
}

void Story::start_qp(const CmEnd& end, const CmEnd& peer) {
  modify_qp(end.qp, kernel::kRtr, peer.qp == 0 ? peer.qp_num : qps_.at(peer.qp).number);
  modify_qp(end.qp, kernel::kRts);
}

void Story::connect(const CmEnd& active, const CmEnd& passive) {
  request_connection(active, passive);
  if (passive.qp != 0) {
    enter_connect_request(passive, active);
    modify_qp(passive.qp, kernel::kInit);
    enter(Hook::cm_accept, between<event::CmCall>(passive, active));
    start_qp(passive, active);
    leave();
    leave();
  }
  if (active.qp != 0) start_qp(active, passive);
  cm_event(active, passive, kernel::kEstablished);
  cm_event(passive, active, kernel::kEstablished);
}

void Story::connect_rejected(const CmEnd& active, const CmEnd& passive, int status) {
  request_connection(active, passive);
  if (passive.qp != 0 && status != kNobodyListens) {
    auto reject = between<event::CmCall>(passive, active);
    reject->qp = 0;
    reject->reason = status;
    enter_connect_request(passive, active);
    enter(Hook::cm_reject, reject);
    leave();
    leave();
  }
  if (active.qp != 0) modify_qp(active.qp, kernel::kErr);
  cm_event(active, passive, kernel::kRejected, status);
}

void Story::disconnect(const CmEnd& asking, const CmEnd& other) {
  if (asking.qp != 0) {
    enter(Hook::cm_disconnect, between<event::CmCall>(asking, other));
    modify_qp(asking.qp, kernel::kErr);
    leave();
  }
  cm_event(other, asking, kernel::kDisconnected);
  cm_event(asking, other, kernel::kDisconnected);
}

}  // namespace rdmatrace::test
