// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <fmt/format.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "reports/dump/line_writer.h"
#include "traces/events/schema.h"

namespace rdmatrace {

// One line an event, as text or JSON, for the events of one trace.
class EventPrinter {
 public:
  // `file` is added to each line unless it is empty. `shift` is added to each time.
  EventPrinter(bool json, std::string file, Duration shift);

  // Must see every event, printed or not: some name the functions of the others.
  void observe(Event event);
  // `life` is added to the line unless it is empty.
  void print(Event event, fmt::memory_buffer& out, std::string_view life = {}) const;

 private:
  // All that is the same in each line is worked out once, since a trace has millions.
  struct Column {
    const Field* field;
    std::string key;
    uint32_t place;     // in the writer's memory; 0 for what may read differently next time
    uint32_t mask_bit;  // in a modify, the bit that says whether the field holds a value
    // An integer lies within one of the event's words, and masking that is quicker than decoding
    // it.
    size_t word;
    uint64_t bits;
  };
  struct Layout {
    std::string name;
    std::vector<Column> columns;
    bool named_after_call = false;
  };

  std::string quote(std::string_view text) const;
  std::string key(std::string_view name) const;
  std::string_view symbol(uint64_t id) const;
  void print_head(Event event, std::string_view name, LineWriter& line) const;
  void print_value(Event event, const Field& field, LineWriter& line) const;

  bool json_;
  std::string file_;  // with its key
  Duration shift_;
  std::vector<Layout> layouts_;                        // by type
  std::unordered_map<uint64_t, std::string> symbols_;  // quoted
  mutable LineWriter::Memory memory_;
};

}  // namespace rdmatrace
