// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One line of the kernel log, and what it says.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/time.h"

namespace rdmatrace {

// What the times of a log's lines count from. Inside a trace it is always the boot.
enum class LogClock : uint8_t { boot, wall, none };
constexpr std::array<std::string_view, 3> kLogClocks{"boot", "wall", "none"};

struct Message {
  enum class Kind : uint8_t {
    other,
    // Parts of a longer report.
    release,
    frame,
    call_trace,
    oops_place,
    splat_part,
    oops_end,
    dump_row,

    // What goes on.
    test_start,
    first_telling = test_start,
    reset,
    removing,
    creating_queues,
    queues_mapped,
    new_session,
    recovery,
    reconnecting,
    reconnected,
    target_progress,
    other_transport,  // a session is not over RDMA
    // What follows from a fault.
    reconnect_failed,
    target_dropped,
    command_failed,
    io_error,
    call_failed,  // in a driver's words
    // Of an adapter as a whole. These belong to no episode.
    firmware_refused,
    first_of_adapter = firmware_refused,
    firmware_silent,
    adapter_died,
    adapter_note,  // more about its death
    adapter_recovered,
    link_down,
    link_up,
    dma_fault,
    dump_head,  // the bytes of an error completion follow

    // Faults.
    pool_failed,
    first_trouble = pool_failed,
    pool_empty,
    timeout,
    keep_alive_expired,
    rejected,
    cm_failed,
    connect_refused,  // above RDMA
    connect_failed,   // an attempt's last line
    listen_failed,
    target_refused,
    target_step_failed,
    target_failed,  // a queue's last line
    modify_failed,
    post_failed,
    completion,
    terminate,
    qp_event,
    cq_full,
    bogus_invalidation,
    invalidation_failed,
    // These belong to no episode either.
    overdue,
    first_of_splat = overdue,
    leaks_counted,
    leak,
    hung_task,
    oops,
  };

  struct Stamp {
    LogClock clock = LogClock::boot;
    Duration resolution{};
    // The lines of a stretch are exact against each other, and this far off against all others.
    uint32_t stretch = 0;
    Duration blur{};
    bool operator==(const Stamp&) const = default;
  };

  // What many lines have in common. They share it, since a log may have millions.
  struct Sense {
    std::map<std::string, std::string> values;
    std::string_view source;  // the protocol or driver that words it so
    std::string session;      // as the line names it
    Stamp stamp;
    bool operator==(const Sense&) const = default;
  };

  Time time{};
  uint64_t log_time_ns = 0;
  std::string text;
  std::shared_ptr<Sense> shared = {};
  Kind kind = Kind::other;
  uint8_t level = 0;
  uint16_t row = 0;      // the same for the same wording
  bool of_rdma = false;  // no other transport has this wording

  const Sense& sense() const;
  // To change it for this line alone.
  Sense& own_sense();
  std::string_view source() const { return sense().source; }
  const std::string& session() const { return sense().session; }
  const Stamp& stamp() const { return sense().stamp; }

  // As dmesg prints it.
  std::string quoted() const;
  bool has(const std::string& name) const { return sense().values.contains(name); }
  std::string value(const std::string& name) const;
  // 0 if there is none that fits in 32 bits.
  int64_t number(const std::string& name) const;
};

// It says something by itself.
constexpr bool is_telling(Message::Kind kind) { return kind >= Message::Kind::first_telling; }

constexpr bool is_of_stack(Message::Kind kind) {
  return kind >= Message::Kind::frame && kind <= Message::Kind::oops_place;
}

constexpr bool is_of_adapter(Message::Kind kind) {
  return kind >= Message::Kind::first_of_adapter && kind < Message::Kind::first_trouble;
}

}  // namespace rdmatrace
