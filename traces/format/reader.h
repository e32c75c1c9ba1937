// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "traces/events/event.h"
#include "traces/format/chunk.h"
#include "traces/format/limits.h"
#include "traces/format/translation.h"

namespace rdmatrace {

// Gives back the events that were written, in this build's layout. Damage becomes a loss event.
// A trace that was cut off simply has no end event.
class TraceReader {
 public:
  TraceReader(std::istream& input, std::string name, ReadLimits limits = {});

  // The event lasts until the next call. Throws past a limit, and if there is no event at all.
  std::optional<Event> next() {
    const rt_header* header = advance();
    return header == nullptr ? std::nullopt : std::optional(Event(*header));
  }

 private:
  // Pointers, since GCC returns an optional through memory, which stalls the CPU at each event.
  const rt_header* advance();
  const rt_header* decode_record();
  bool load_chunk();
  void learn(Event stored);
  const rt_header* report_gap(Time until);

  std::string name_;
  ChunkScanner scanner_;
  LimitGuard guard_;
  std::vector<uint64_t> chunk_;
  size_t position_ = 0;
  uint64_t chunk_time_ = 0;
  bool swap_ = false;
  std::vector<std::optional<Translation>> translations_;
  std::optional<OwnedEvent> translated_;
  std::optional<OwnedEvent> gap_event_;
  const rt_header* held_ = nullptr;

  uint64_t next_sequence_ = 0;
  uint64_t chunks_lost_ = 0;
  Time last_time_{};
  bool any_event_ = false;
  // A segment's opening events tell nothing new unless something before them was lost.
  bool state_lost_ = false;
  bool wants_restated_ = false;
};

}  // namespace rdmatrace
