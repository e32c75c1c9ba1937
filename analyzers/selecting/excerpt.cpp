// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/selecting/excerpt.h"

#include <utility>

#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

bool changes_what_is_alive(Event event) {
  if (event.has(RT_ENTRY) || event.has(RT_RETURN)) return false;
  switch (event.type()) {
    case RT_EVENT_symbol:
    case RT_EVENT_probe:
    case RT_EVENT_module:
    case RT_EVENT_driver_op:
    case RT_EVENT_tick:
    case RT_EVENT_cut:
    case RT_EVENT_gone: return true;
    default: return false;
  }
}

}  // namespace

void Excerpt::offer(Event event, Choice choice) {
  const bool passes = choice == Choice::wanted ||
                      (choice == Choice::foreign && inside_ && changes_what_is_alive(event));
  if (choice == Choice::outside) inside_ = false;
  if (const auto* hits = event.as<event::Hits>()) {
    const uint64_t before = std::exchange(suppressed_[hits->probe], hits->suppressed);
    if (!passes && hits->suppressed > before)
      suppressed_outside_[hits->probe] += hits->suppressed - before;
  }
  if (passes) {
    if (!inside_) open(event.time());
    pass(event);
  } else if (!inside_ && left_out_++ == 0) {
    left_out_since_ = event.time();
  }
  live_.observe(event);
}

void Excerpt::open(Time time) {
  Builder<event::Cut> cut(time);
  cut->since_ns = (left_out_ == 0 ? time : left_out_since_).count();
  cut->events = std::exchange(left_out_, 0);
  cut->reason = reason_;
  pass(cut.view());
  live_.replay([&](Event alive) {
    // The last marker is that of the test before.
    if (reason_ == RT_CUT_TEST && as_test_marker(alive)) return;
    OwnedEvent restated(alive);
    restated.header().time = time.count();
    restated.header().flags = RT_EXISTING;
    restated.header().call = 0;
    pass(restated.view());
  });
  inside_ = true;
}

void Excerpt::pass(Event event) {
  last_ = std::max(event.time(), last_.value_or(Time()));
  ended_ |= event.type() == RT_EVENT_end;
  const auto* hits = event.as<event::Hits>();
  if (hits == nullptr) return sink_(event);
  event::Hits own = *hits;
  own.header.size = sizeof(own);
  own.suppressed -= std::min<uint64_t>(own.suppressed, suppressed_outside_[own.probe]);
  sink_(Event(own.header));
}

void Excerpt::append(Event event) {
  if (!last_ || ended_) return;
  OwnedEvent moved(event);
  moved.header().time = last_->count();
  pass(moved.view());
}

bool Excerpt::finish() {
  if (!last_) return false;
  // A stretch that reaches to where the trace is cut off is cut off too.
  if (!ended_ && !inside_) {
    Builder<event::End> end(*last_);
    end->reason = RT_END_EXCERPT;
    sink_(end.view());
  }
  return true;
}

}  // namespace rdmatrace
