// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/time.h"

#include "base/files.h"
#include "base/strings.h"

namespace rdmatrace {

// Each line is "CLOCK SECONDS NANOSECONDS". Only the seconds can be negative.
Duration monotonic_offset(std::string_view offsets) {
  for (const std::string_view line : split(offsets, "\n")) {
    const auto words = split(line, " ");
    if (words.size() != 3 || words[0] != "monotonic") continue;
    return std::chrono::seconds(parse_number<int64_t>(words[1]).value_or(0)) +
           Duration(parse_number<int64_t>(words[2]).value_or(0));
  }
  return {};
}

Time monotonic_now() {
  static const Duration offset = monotonic_offset(read_value("/proc/self/timens_offsets"));
  return std::chrono::steady_clock::now().time_since_epoch() - offset;
}

}  // namespace rdmatrace
