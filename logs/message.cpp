// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/message.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace rdmatrace {

const Message::Sense& Message::sense() const {
  static const Sense none;
  return shared ? *shared : none;
}

Message::Sense& Message::own_sense() {
  if (shared.use_count() != 1) shared = std::make_shared<Sense>(sense());
  return *shared;
}

std::string Message::quoted() const {
  const uint64_t seconds = log_time_ns / 1'000'000'000;
  const uint64_t microseconds = log_time_ns / 1000 % 1'000'000;
  if (stamp().clock == LogClock::none) return text;
  if (stamp().clock == LogClock::boot)
    return fmt::format("[{:5}.{:06}] {}", seconds, microseconds, text);
  std::string day_time = fmt::format("{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60);
  if (stamp().stretch == 0) day_time += fmt::format(":{:02}", seconds % 60);
  if (stamp().stretch == 0 && stamp().resolution < std::chrono::seconds(1))
    day_time += fmt::format(".{:06}", microseconds);
  return fmt::format("[{}] {}", day_time, text);
}

std::string Message::value(const std::string& name) const {
  const auto& values = sense().values;
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

int64_t Message::number(const std::string& name) const {
  const std::string digits = value(name);
  if (!digits.starts_with("0x")) return parse_number<int32_t>(digits).value_or(0);
  // %x prints a negative number with its top bit set.
  return static_cast<int32_t>(
      parse_number<uint32_t>(std::string_view(digits).substr(2), 16).value_or(0));
}

}  // namespace rdmatrace
