// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/quantities.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/error.h"

namespace rdmatrace {
namespace {

// The number, and the factor of its unit.
std::optional<double> scaled(std::string_view text,
                             const std::map<std::string_view, double>& units) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const auto unit = units.find(text.substr(digits));
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, value);
  if (unit == units.end() || error != std::errc() || end != text.data() + digits ||
      value * unit->second > 1e17) {
    return std::nullopt;
  }
  return value * unit->second;
}

}  // namespace

Duration parse_duration(const std::string& text) {
  const auto value = scaled(text, {{"", 1e9},
                                   {"us", 1e3},
                                   {"ms", 1e6},
                                   {"s", 1e9},
                                   {"m", 60e9},
                                   {"min", 60e9},
                                   {"h", 3600e9},
                                   {"d", 86400e9}});
  if (!value) throw Error("'" + text + "' is not a duration", "write it like 500ms, 30s, 5m or 2h");
  return Duration(std::llround(*value));
}

uint64_t parse_size(const std::string& text) {
  const auto value =
      scaled(text, {{"", 1}, {"k", 1 << 10}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}});
  if (!value) throw Error("'" + text + "' is not a size", "write it like 64K or 256M");
  return std::llround(*value);
}

}  // namespace rdmatrace
