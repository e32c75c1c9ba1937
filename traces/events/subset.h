// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Leaves events out of a trace, so that the rest still tells the truth about what it shows.
#pragma once

#include <utility>

#include "traces/events/event.h"

namespace rdmatrace {

// Passes the same events each time that it is called.
using Replay = std::function<void(const EventSink&)>;

// The part of a trace that has to make way for new events.
struct OldPart {
  Replay events;
  Replay whole_trace;  // begins with those
  uint64_t room;       // for what stands for it, in bytes on disk
};

// A mapping, post or completion that went well. Only --io records these, and no check needs them.
bool is_routine_io(Event event);

struct SubsetRules {
  // All events of these times pass, and each call that reaches into them passes whole.
  std::vector<std::pair<Time, Time>> windows;
  bool routine_io = false;
  // Also the later changes to QPs, MRs and connections that have passed, and blktests' marks.
  bool histories = false;
};

// Whatever the rules, these pass too, at their own times: the first event, all that describes the
// machine and its live objects when a window opens and at the end, the deaths of objects that have
// passed, and the losses, summed up. Cut events never pass.
void select_subset(const Replay& events, SubsetRules rules, const EventSink& sink);

}  // namespace rdmatrace
