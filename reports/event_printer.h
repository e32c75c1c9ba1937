// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <fmt/format.h>

#include <string>
#include <unordered_map>

#include "traces/schema.h"

namespace rdmatrace {

// One line an event, as text or JSON, for the events of one trace.
class EventPrinter {
 public:
  // `file` is added to each line unless it is empty. `shift` is added to each time.
  EventPrinter(bool json, std::string file, Duration shift)
      : json_(json), file_(std::move(file)), shift_(shift) {}

  // Must see every event, printed or not: some name the functions of the others.
  void observe(Event event);
  void print(Event event, fmt::memory_buffer& out) const;

 private:
  std::string_view symbol(uint64_t id) const;
  void print_value(Event event, const Field& field, fmt::memory_buffer& out) const;
  void print_string(std::string_view text, fmt::memory_buffer& out) const;
  void print_key(std::string_view key, fmt::memory_buffer& out) const;

  bool json_;
  std::string file_;
  Duration shift_;
  std::unordered_map<uint64_t, std::string> symbols_;
};

}  // namespace rdmatrace
