// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// All that is particular to a driver. Each fills this in under drivers/.
#pragma once

#include <string>

#include "analyzers/model/evidence.h"
#include "analyzers/model/types.h"
#include "logs/wording.h"

namespace rdmatrace {

// The commands that a driver sends to its adapter.
struct FirmwareTable {
  struct Status {
    enum Sort { other, limit, parameter };

    uint32_t code;
    std::string_view text;
    Sort sort = other;
  };

  // "OPCODE=NAME ...", in hex: those that act on RDMA's objects, and the rest.
  std::string_view of_rdma;
  std::string_view others = {};
  std::string_view modifies = {};  // the names of those that change a QP's state
  std::span<const Status> statuses = {};
  int result_when_down = 0;
  uint32_t create_qp = 0;  // if a process can send it past the RDMA core
  // A refusal that the driver expects.
  bool (*is_routine)(uint32_t status, uint32_t syndrome) = nullptr;
};

// What a driver's counters mean.
enum class Counted {
  resent,        // for any reason
  ack_timeout,   // resent, since no acknowledgement came in time
  resent_early,  // well before that
  gap_seen,      // in what arrives here
  gap_reported,  // by the peer
  duplicate,
  no_receive,  // here or at the peer
  congestion,
  send_failed,
  // Packets. These two rise all the time, so they are read only at the start and at the end.
  sent,
  received,
};

struct CounterNames {
  Counted meaning;
  std::string_view names;  // in hw_counters, separated by blanks
};

struct Driver {
  std::string_view name;
  std::string_view module;
  uint32_t id;  // the kernel's rdma_driver_id
  std::span<const Supply> supplies = {};
  WordingTable wordings = {};
  std::string_view function_prefixes = {};  // separated by blanks
  std::string_view neighbours = {};         // the modules of the adapter's other functions
  std::span<const Wait> waits = {};
  // For a row of its own table of resources: how many MRs fit into that, if it can tell.
  std::string (*resource_remark)(std::string_view row, uint64_t total) = nullptr;

  const FirmwareTable* firmware = nullptr;
  Hook early_qp_event = Hook::none;  // if the core hears of a QP's event only through a worker
  std::span<const CounterNames> counters = {};
  // It sends through the kernel's network stack. A packet that cannot leave fails its request with
  // a local error, a resend repeats registrations, and a QP ends only when its packets have left.
  bool shows_network_as_own_fault = false;
  bool errors_lack_opcode = false;  // a failed completion does not tell a send from a receive
  bool names_dropped_completions = false;        // a probe shows them, so a CQ's event adds nothing
  std::optional<uint32_t> dead_flush_code = {};  // of the flushes that it makes up for a dead card
  // Adds what the last row of a dumped completion tells to the line that announced it.
  void (*read_dump)(const Message& row, Message& head) = nullptr;
};

std::span<const Driver* const> all_drivers();
// Null for one that has no folder.
const Driver* driver_with_id(uint32_t id);
const Driver* driver_named(std::string_view name);

inline bool shows_network_as_own_fault(const DevicePtr& device) {
  return device && device->driver != nullptr && device->driver->shows_network_as_own_fault;
}

// Null if the device's driver does not show it.
inline const Supply* supply_of(const Device& device, Evidence what) {
  return device.driver == nullptr ? nullptr : find_supply(device.driver->supplies, what);
}

}  // namespace rdmatrace
