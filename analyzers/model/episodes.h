// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Sorts the lines of a log into those that belong together.
//
// Many logs have no times, or whole seconds. So it goes by the order of the lines, and a time can
// only tell that two lines are too far apart.
#pragma once

#include <optional>
#include <vector>

#include "analyzers/model/kernel_messages.h"

namespace rdmatrace {

using Kinds = std::initializer_list<Message::Kind>;

bool is_any(const Message& line, Kinds kinds);
// It tells of a fault, and not of progress or of a fault's aftermath.
bool is_trouble(const Message& line);

// The time between two lines.
struct Interval {
  Duration time;
  Duration error;  // in either direction
  Duration at_least() const { return time - error; }
};
// Nothing if the log has no times.
std::optional<Interval> interval(const Message& from, const Message& to);

// A connect, reset or disconnect, or some trouble and the recovery from it.
struct Episode {
  enum class End { open, live, failed, removed, given_up };

  std::string subject;  // "nvme0" or "scsi host3"; empty at a target or in a driver
  std::vector<const Message*> lines;
  std::optional<int64_t> queues;  // I/O queues, by the last line that told
  End end = End::open;

  void add(const Message& line);
  // Null if there is none.
  const Message* first(Kinds kinds) const;
  bool has(Kinds kinds) const { return first(kinds) != nullptr; }
  const Message* first_trouble() const { return first_trouble_; }
  // The line came in a reset, disconnect or recovery that the controller got through.
  bool excuses(const Message& line) const;

 private:
  std::map<Message::Kind, const Message*> firsts_;
  const Message* first_trouble_ = nullptr;
};

// In the order of their first lines.
std::deque<Episode> find_episodes(const std::deque<Message>& lines);

}  // namespace rdmatrace
