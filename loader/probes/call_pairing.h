// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>
#include <vector>

#include "bpf/interface.h"
#include "traces/events/event.h"

namespace rdmatrace {

// Gives a call's entry and return the same id. It goes by the stack frame, so a missed return
// neither shifts later pairs nor leaves a call open once its thread has moved on.
class CallPairing {
 public:
  // Any call that this event proves to be over is reported to `unreturned` first.
  void stamp(const rt_prefix& prefix, rt_header& header, const EventSink& unreturned);
  // For an entry that has just been stamped: whether it lies inside another call.
  bool is_nested(Event entry) const { return contexts_.at(context_of(entry)).size() > 1; }

 private:
  struct Open {
    rt_prefix prefix;
    rt_header entry;
  };

  std::unordered_map<uint64_t, std::vector<Open>> contexts_;
  uint32_t last_id_ = 0;
};

}  // namespace rdmatrace
