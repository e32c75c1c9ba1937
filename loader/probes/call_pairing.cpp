// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/call_pairing.h"

#include <algorithm>

namespace rdmatrace {

void CallPairing::stamp(const rt_prefix& prefix, rt_header& header, const EventSink& unreturned) {
  const Event event(header);
  if (!event.has(RT_ENTRY) && !event.has(RT_RETURN)) return;
  const uint64_t context = context_of(event);
  std::vector<Open>& stack = contexts_[context];

  // Stacks grow down, and a tail call shares its caller's frame.
  const auto same = std::find_if(stack.begin(), stack.end(), [&](const Open& open) {
    return open.prefix.frame == prefix.frame && open.prefix.origin == prefix.origin &&
           open.entry.hook == header.hook;
  });
  const bool returns = event.has(RT_RETURN) && same != stack.end();
  if (returns) header.call = same->entry.call;
  const auto deeper = std::find_if(stack.begin(), stack.end(), [&](const Open& open) {
    return open.prefix.frame < prefix.frame;
  });
  const auto first_over = static_cast<size_t>(std::min(same, deeper) - stack.begin());
  for (; stack.size() > first_over; stack.pop_back()) {
    if (returns && stack.back().entry.call == header.call) continue;
    event::Unreturned over{stack.back().entry};
    over.header.time = header.time;
    over.header.type = RT_EVENT_unreturned;
    over.header.size = sizeof(over);
    over.header.flags &= RT_INTERRUPT;
    unreturned(Event(over.header));
  }

  if (event.has(RT_ENTRY)) {
    if (++last_id_ == 0) ++last_id_;
    header.call = last_id_;
    stack.push_back({prefix, header});
  } else if (stack.empty()) {
    contexts_.erase(context);
  }
}

}  // namespace rdmatrace
