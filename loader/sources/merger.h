// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <vector>

#include "bpf/interface.h"
#include "traces/events/event.h"

namespace rdmatrace {

// Puts events from several sources into time order.
class Merger {
 public:
  using Receiver = std::function<void(const rt_prefix&, rt_header&)>;

  void add(const rt_prefix& prefix, Event event);
  // Passes on all events up to the watermark. One that is older than an event already passed on
  // keeps its time and is flagged late.
  void release(Time watermark, const Receiver& receiver);

 private:
  struct Waiting {
    Time time;
    rt_prefix prefix;
    size_t offset;
  };

  void sort();

  std::vector<Waiting> waiting_;
  std::vector<uint64_t> words_;
  std::vector<size_t> runs_;  // where in `waiting_` the time steps back
  // Kept between releases for their memory.
  std::vector<Waiting> leaving_;
  std::vector<uint64_t> leaving_words_;
  Time released_{};
};

}  // namespace rdmatrace
