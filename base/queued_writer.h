// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/time.h"

namespace rdmatrace {

// Writes to a descriptor from a thread of its own, so that a reader who stalls holds up nobody.
// O_NONBLOCK would not do: it is shared with every process that has the same terminal or pipe.
class QueuedWriter {
 public:
  // The text that stands for so many messages, which found no room.
  using GapNote = std::function<std::string(uint64_t)>;

  // At most `room` bytes wait, or one message if it is longer.
  QueuedWriter(int fd, size_t room, GapNote gap_note);
  QueuedWriter(const QueuedWriter&) = delete;
  QueuedWriter& operator=(const QueuedWriter&) = delete;
  // Never waits: what is still queued is lost.
  ~QueuedWriter();

  // A message is written whole or not at all.
  void write(std::string_view message);
  // From now on nothing is dropped.
  void lift_limit();
  // True once all is written; false after `patience`.
  bool flush(Duration patience);
  // How long the reader has taken nothing, while there was something to take.
  Duration stalled_for() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // the thread may outlive us, blocked in a write
};

}  // namespace rdmatrace
