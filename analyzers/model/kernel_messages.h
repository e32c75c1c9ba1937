// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "analyzers/model/feed.h"

namespace rdmatrace {

// What the times of a log's lines count from. Inside a trace it is always the boot.
enum class LogClock { boot, wall, none };
constexpr std::array<std::string_view, 3> kLogClocks{"boot", "wall", "none"};

struct Message {
  enum class Kind {
    other,
    // Parts of a longer report.
    release,
    frame,
    call_trace,
    oops_place,
    oops_end,

    // What goes on.
    test_start,
    first_telling = test_start,
    reset,
    removing,
    creating_queues,
    queues_mapped,
    new_controller,
    recovery,
    reconnecting,
    reconnected,
    target_progress,
    // What follows from a fault.
    reconnect_failed,
    target_dropped,
    nvme_error,
    io_error,

    // Faults.
    pool_failed,
    first_trouble = pool_failed,
    pool_empty,
    timeout,
    keep_alive_expired,
    rejected,
    cm_failed,
    connect_refused,  // the Connect command
    connect_failed,   // an attempt's last line
    target_refused,
    target_step_failed,
    target_failed,  // a queue's last line
    modify_failed,
    post_failed,
    completion,
    terminate,
    cq_full,
    bogus_invalidation,
    invalidation_failed,
    hung_task,
    oops,
  };

  struct Stamp {
    LogClock clock = LogClock::boot;
    Duration resolution{};
    // The lines of a stretch are exact against each other, and this far off against all others.
    uint32_t stretch = 0;
    Duration blur{};
  };

  Kind kind = Kind::other;
  Time time{};
  uint64_t log_time_ns = 0;
  unsigned level = 0;
  std::string text;
  std::map<std::string, std::string> values;
  size_t row = 0;        // the same for the same wording
  bool of_rdma = false;  // no other transport has this wording
  Stamp stamp;

  // As dmesg prints it.
  std::string quoted() const;
  std::string value(const std::string& name) const;
  // 0 if there is none that fits in 32 bits.
  int64_t number(const std::string& name) const;
};

// It says something by itself.
constexpr bool is_telling(Message::Kind kind) { return kind >= Message::Kind::first_telling; }

// Fills in `kind` and `values` from the table of lines that we know.
void recognize(Message& message);

// What that table makes of some text, which may be prose or a part of a line.
struct Resemblance {
  Message::Kind kind = Message::Kind::other;
  size_t weight = 0;        // more for a longer wording
  bool unfinished = false;  // a wording would go on where the text ends
  bool open_ended = false;  // its wording does not tell where the line ends
  bool vague = false;       // people write such lines too
};
Resemblance resemblance(std::string_view text);

// The kernel log.
class KernelMessages {
 public:
  using Handler = std::function<void(const Message&)>;

  explicit KernelMessages(Feed& feed);

  void on_message(Handler handler) { handlers_.push_back(std::move(handler)); }
  // The recent lines of the RDMA and storage stack in that time.
  std::vector<const Message*> between(Time from, Time to) const;
  // Of a log or a console, these include every line that we know.
  const std::deque<Message>& all() const { return kept_; }

 private:
  void add(const event::Log& log);
  void note(const event::Setting& setting);

  std::vector<Handler> handlers_;
  std::deque<Message> kept_;
  Message::Stamp stamp_;
  bool from_text_ = false;
};

}  // namespace rdmatrace
