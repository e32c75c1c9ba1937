// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What dmesg, journalctl, syslog and /dev/kmsg write before the kernel's text.
#pragma once

#include <optional>
#include <string_view>

#include "logs/wording.h"

namespace rdmatrace {

struct Prefix {
  // `dmesg -H` gives the minute when that changes, and else the step from the line before.
  enum class Form { absolute, minute, step };

  LogClock clock = LogClock::none;
  Form form = Form::absolute;
  Duration time{};        // a wall clock's is as written, whatever its zone
  Duration resolution{};  // 0 for microseconds or better
  bool has_year = true;
  unsigned level = 4;
  std::string_view host;
  bool foreign = false;  // another program's line in a syslog
  bool escaped = false;  // unusual bytes are written \xNN
  std::string_view text;
};

// Nothing if the line has none.
std::optional<Prefix> parse_prefix(std::string_view line);

}  // namespace rdmatrace
