// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Kernel logs as people send them.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "logs/wording.h"

namespace rdmatrace {

constexpr size_t kMaxLogsInFile = 1000;

// The lines of one boot of one machine.
struct TextLog {
  struct Line {
    Duration time{};
    // Set on the first of some lines whose common distance from all others is this uncertain.
    std::optional<Duration> blur;
    unsigned level = 0;
    Message::Kind kind = Message::Kind::other;
    std::string_view text;
  };

  LogClock clock = LogClock::none;
  Duration resolution{};
  std::deque<Line> lines;
  std::string host = {};                                // if its lines name one
  std::vector<std::shared_ptr<const void>> texts = {};  // that its lines point into

  // One of its lines is of use to a check.
  bool is_known() const;
  // Empty if no line names it.
  std::string release() const;
};

// The logs in a text, in their order; none if there is no kernel line. Throws an Error, which has
// `name` in it, only past a limit.
std::vector<TextLog> read_logs(std::string text, const std::string& name, const Wordings& wordings);

}  // namespace rdmatrace
