// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>

#include "traces/events/live_state.h"

namespace rdmatrace {

// Makes a trace of its own from some of another's events. Each stretch opens with a `cut` event and
// the objects that were alive then.
class Excerpt {
 public:
  enum class Choice {
    outside,  // between the stretches
    foreign,  // within one, but kept only if it changes what is alive
    wanted,
  };

  Excerpt(rt_cut reason, EventSink sink) : reason_(reason), sink_(std::move(sink)) {}

  // Takes all events of the trace, in order.
  void offer(Event event, Choice choice);
  // For what is learnt of a stretch after it, such as a loss or a verdict.
  void append(Event event);
  // False if nothing was wanted.
  bool finish();

 private:
  void open(Time time);
  void pass(Event event);

  rt_cut reason_;
  EventSink sink_;
  LiveState live_;
  std::map<uint32_t, uint64_t> suppressed_;          // by probe
  std::map<uint32_t, uint64_t> suppressed_outside_;  // the part of it that is not ours
  std::optional<Time> last_;
  Time left_out_since_{};
  uint64_t left_out_ = 0;
  bool inside_ = false;
  bool ended_ = false;
};

}  // namespace rdmatrace
