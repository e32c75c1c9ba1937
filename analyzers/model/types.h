// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The things that the model knows of. Pointers and numbers are reused by the kernel, so each use is
// an object of its own here; it lasts while it is alive or a check holds on to it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rdma/constants.h"
#include "traces/events/event.h"

namespace rdmatrace {

struct Driver;
struct Protocol;

using Gid = std::array<uint8_t, 16>;
// IPv4 is mapped into IPv6.
inline bool is_ipv4(const Gid& ip) { return ip[0] == 0 && ip[10] == 0xff && ip[11] == 0xff; }
// What a driver's own queues hold. Only one driver has an event for it so far.
using QueueContents = event::RxeQueues;

struct Owner {
  uint32_t pid = 0;  // 0: `name` is a kernel module
  std::string name;
  auto operator<=>(const Owner&) const = default;
};

struct DriverFunction {
  uint32_t symbol;
  bool armed;
  Hook stand_in = Hook::none;
  bool operator==(const DriverFunction&) const = default;
};

struct Device {
  event::Device facts{};
  std::string name = "an unknown device";
  std::map<Hook, DriverFunction> ops;
  std::map<Owner, uint64_t> mrs_by_owner;
  std::map<uint32_t, Owner> unlisted_owners;  // processes with MRs that are counted only
  uint64_t mrs = 0;
  uint64_t kernel_pds = 0;  // each may hold an MR that the core does not list
  bool counted = false;     // all objects older than the recording are included
  bool used = false;        // by more than the management QPs
  bool used_by_processes = false;
  bool bypassed = false;  // a process has made QPs past the RDMA core
  bool has_kernel_srq = false;
  Time last_use{};
  Time ops_changed{};
  std::optional<Time> removal;
  const Driver* driver = nullptr;  // null if we know no more of it than the core shows
  std::set<Gid> gids;
  std::map<Gid, uint32_t> vlans;
  std::map<uint32_t, std::string> interfaces;  // by port
  std::map<uint32_t, uint32_t> port_states;

  bool is_iwarp() const { return facts.node_type == kernel::kNodeIwarp; }
};
using DevicePtr = std::shared_ptr<Device>;

struct Resource {
  Address address = 0;
  DevicePtr device;
  Owner owner;
  Time born{};
  bool existing = false;  // older than the recording
  uint32_t creator_tid = 0;
  uint32_t creator_function = 0;  // the outermost call that was open
  std::optional<Time> died;
};

struct Pd : Resource {};

struct Cq : Resource {
  uint32_t entries = 0;
  bool shared = false;
};
using CqPtr = std::shared_ptr<Cq>;

struct Operation;

// A controller, a mount or a login: what a user has connected. It outlasts its QPs.
struct Session {
  const Protocol* protocol = nullptr;
  uint64_t serial = 0;
  std::string name;
  std::string service;     // what it is connected to, by the name that both ends use
  std::string state = {};  // in the protocol's own word
  uint32_t peer_id = 0;    // the target's number for it
  uint32_t channels = 0;   // for I/O
  uint32_t channels_wanted = 0;
  std::chrono::seconds keep_alive{};
  Time born{};                // 0 if it is older than the recording
  std::optional<Time> asked;  // for the reset or deletion that has not begun yet
  std::optional<Time> last_live;
  std::optional<Time> deleted;
  std::optional<Time> died;
  std::weak_ptr<Operation> operation;  // the one that is under way
  Address address = 0;
};
using SessionPtr = std::shared_ptr<Session>;

// The place of a QP in its session. Number 0 is the control channel, if the protocol has one.
struct Channel {
  const Protocol* protocol = nullptr;
  bool target = false;
  uint32_t number = 0;
  SessionPtr session = {};   // host only
  std::string service = {};  // empty while the target does not know it yet
  Address address = 0;       // of the protocol's own structure, if its event tells
};
using ChannelPtr = std::shared_ptr<const Channel>;

struct Endpoint {
  std::array<uint8_t, 16> ip{};
  uint16_t port = 0;
  auto operator<=>(const Endpoint&) const = default;
};

struct Connection {
  DevicePtr device;
  Owner owner;
  Endpoint local;
  Endpoint remote;
  bool passive = false;
  std::optional<Time> requested;
  std::optional<Time> established;
  std::optional<Time> taken_down;  // by either side
  bool on_request = false;         // and not in answer to an event or an error
  ChannelPtr channel;
  std::weak_ptr<Operation> attempt;  // the connect, reset or reconnect that made it
  std::weak_ptr<Connection> peer;    // if both ends are in this trace
  bool paired = false;
  std::optional<Time> origin;  // the birth of the session at the other end

  // The same at both ends.
  uint64_t identity() const;
};
using ConnectionPtr = std::shared_ptr<Connection>;

struct Qp;

// The way of a QP's packets. What is not known is zero or empty.
struct QpRoute {
  Gid source = {};
  std::string interface = {};
  uint32_t mtu = 0;            // the payload of a packet
  uint8_t timeout = 0;         // an acknowledgement may take 4.096 us * 2^timeout
  DevicePtr peer_device = {};  // if it is on this machine
};

// A QP from its creation or reset until the next reset or its end.
struct QpLife {
  uint64_t serial = 0;
  uint32_t dest_qp_num = 0;
  Gid dest_gid = {};  // all zero if unknown
  // The other end and its life, if they are on this machine.
  std::weak_ptr<Qp> peer = {};
  uint64_t peer_life = 0;
  QpRoute route = {};
  std::optional<Time> peer_gone = {};
  std::optional<uint8_t> retry_count;
  std::optional<uint8_t> rnr_retry;
  std::optional<Time> taken_down;       // somebody asked for it
  std::optional<uint32_t> asked_state;  // by its last modify
  std::optional<event::Completion> first_flush;
  std::optional<event::AsyncEvent> error_event;
  std::optional<event::FailedRequest> failed_request;
  std::vector<event::KeyStep> key_steps;  // that were looked up when it had refused an access
  std::optional<event::Completion> first_error;
  std::optional<event::Nak> nak;
  std::optional<event::Terminate> terminate;
  std::optional<event::LocalKey> local_key;
  std::optional<event::QpCounts> counts;
  std::optional<QueueContents> queues;
};
using QpLifePtr = std::shared_ptr<QpLife>;

struct Qp : Resource {
  uint32_t qp_num = 0;
  uint32_t type = 0;
  Address pd = 0;
  Address srq = 0;
  uint32_t port = 0;  // 0 if unknown
  CqPtr send_cq;
  CqPtr recv_cq;
  std::optional<uint32_t> state;
  std::optional<event::CreateQp> created_with;
  uint64_t pool_mrs = 0;   // alive
  uint64_t pool_size = 0;  // asked for
  QpLifePtr life;
  ConnectionPtr connection;
  ChannelPtr channel;
};
using QpPtr = std::shared_ptr<Qp>;

struct Rereg {
  Time time;
  uint32_t changes;
  std::optional<uint32_t> access_before;
};

struct Mr : Resource {
  uint32_t type = 0;
  Address pd = 0;
  uint64_t iova = 0;
  uint64_t length = 0;
  uint32_t lkey = 0;
  uint32_t rkey = 0;
  std::optional<uint32_t> access;
  QpPtr pool_qp;
  std::vector<Rereg> reregs;    // in place, under the same key
  bool replaced = false;        // died in a rereg
  std::optional<Time> revoked;  // The core may unlist it before the driver has taken its key back.
};
using MrPtr = std::shared_ptr<Mr>;

struct Stack {
  Time time{};
  uint32_t thread = 0;
  uint32_t occasion = 0;
  std::string task;
  char state = '?';
  std::vector<std::string> frames;

  bool has_function(std::string_view name) const;
};
using StackPtr = std::shared_ptr<const Stack>;

struct LiveCounts {
  uint64_t qps = 0;
  uint64_t cqs = 0;
  uint64_t mrs = 0;
};

}  // namespace rdmatrace
