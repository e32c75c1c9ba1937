// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What dmesg, journalctl, syslog and /dev/kmsg write before the kernel's text.
#pragma once

#include <optional>
#include <string_view>

#include "logs/wording.h"

namespace rdmatrace {

struct Prefix {
  // `dmesg -H` gives the minute when that changes, and else the step from the line before.
  enum class Form : uint8_t { absolute, minute, step };

  Duration time{};        // a wall clock's is as written, whatever its zone
  Duration resolution{};  // 0 for microseconds or better
  std::string_view host;
  std::string_view text;
  LogClock clock = LogClock::none;
  Form form = Form::absolute;
  uint8_t level = 4;
  bool has_year = true;
  bool foreign = false;  // another program's line in a syslog
  bool escaped = false;  // unusual bytes are written \xNN
  bool nested = false;   // the kernel's stamp stands behind a date
};

// Nothing if the line has none.
std::optional<Prefix> parse_prefix(std::string_view line);
// The first of dmesg's or /dev/kmsg's stamps, whatever stands before it.
std::optional<Prefix> find_stamp(std::string_view line, std::string_view& before);

}  // namespace rdmatrace
