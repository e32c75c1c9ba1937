// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Sorts the lines of a log into those that belong together.
//
// Many logs have no times, or whole seconds. So it goes by the order of the lines, and a time can
// only tell that two lines are too far apart.
#pragma once

#include <optional>
#include <vector>

#include "analyzers/model/log/kernel_log.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace {

using Kinds = std::initializer_list<Message::Kind>;

bool is_any(const LogLine& line, Kinds kinds);
// It tells of a fault, and not of progress or of a fault's aftermath.
bool is_trouble(const LogLine& line);

// What a QP reports when its peer is taken away.
bool is_of_teardown(const LogLine& line);

// The time between two lines.
struct Interval {
  Duration time;
  Duration error;  // in either direction
  Duration at_least() const { return time - error; }
};
// Nothing if the log has no times.
std::optional<Interval> interval(const LogLine& from, const LogLine& to);

// A connect, reset or disconnect, or some trouble and the recovery from it.
struct Episode {
  enum class End { open, live, failed, removed, given_up };

  std::string subject;  // the session; empty at a target or in a driver
  std::vector<const LogLine*> lines;
  std::optional<int64_t> queues;  // I/O queues, by the last line that told
  End end = End::open;
  bool target_came_back = false;

  void add(const LogLine& line);
  // Null if there is none.
  const LogLine* first(Kinds kinds) const;
  bool has(Kinds kinds) const { return first(kinds) != nullptr; }
  const LogLine* first_trouble() const { return first_trouble_; }
  // The line came in a reset, disconnect or recovery that the session got through.
  bool excuses(const LogLine& line) const;

 private:
  std::vector<const LogLine*> firsts_;  // of each kind
  const LogLine* first_trouble_ = nullptr;
};

// What the few lines of a reset or a disconnect tell of its times.
struct LoggedTeardown {
  struct Part {
    std::string_view phase;
    std::string text;
    Duration time;
  };

  const LogLine* start = nullptr;  // null if it was not announced
  const LogLine* end = nullptr;    // the first line after the teardown; null if there is none
  bool is_reset = true;
  // From the start: until the teardown was over, and until all was.
  std::optional<Interval> down = {};
  std::optional<Interval> total = {};
  std::optional<Interval> up = {};  // the reconnect, if it worked
  bool ended = false;
  bool failed = false;
  bool down_is_exact = false;  // no failed attempt to reconnect lies within it
  std::vector<Part> parts = {};
  std::optional<Duration> per_queue = {};
  // Set if the farewell timed out.
  std::string_view farewell = {};
  Silence silence = {};
};

// Nothing unless it is one, of a protocol that can read it.
std::optional<LoggedTeardown> logged_teardown(const Episode& episode);

// In the order of their first lines.
std::deque<Episode> find_episodes(const std::deque<LogLine>& lines);

}  // namespace rdmatrace
