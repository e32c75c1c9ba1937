// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Numbers, times and bytes as people read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"

namespace rdmatrace {

// Three digits: "75.6 s", "280 ms".
std::string time_text(Duration time);
// The same, and below a millisecond "35 us".
std::string latency_text(Duration time);
// Rounded to microseconds, for JSON.
double seconds(Duration time);
// "18,204"
std::string grouped(uint64_t number);
// "1 queue", "2 queues"
std::string counted(uint64_t number, std::string_view noun);
// "16 KiB" where that is exact
std::string size_text(uint64_t bytes);
// "ENOMEM (-12)"
std::string errno_text(int result);

// "ENOMEM" for -12; the number for anything that is no errno.
std::string errno_name(int64_t result);
// The names are separated by '|', and the first is that of `first`. "unknown" for any other value.
std::string nth_name(std::string_view names, uint64_t first, uint64_t value);
std::string hex(uint64_t value);
std::string ip_text(std::span<const uint8_t, 16> address);
// Plain ASCII: every other byte as \xNN, so that a trace cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace rdmatrace
