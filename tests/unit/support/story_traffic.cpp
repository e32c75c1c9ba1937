// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/story.h"

namespace rdmatrace::test {

void Story::requests(Address qp, rt_stage stage, uint32_t count, Duration each) {
  Builder<event::Latency> latency;
  latency->qp = qp;
  latency->stage = stage;
  latency->requests = count;
  latency->about_ns = each.count();
  add(std::move(latency));
  Builder<event::Traffic> traffic;
  traffic->qp = qp;
  traffic->stage = stage;
  traffic->requests = count;
  traffic->bytes = uint64_t{count} * 4096;
  traffic->slowest_ns = each.count();
  traffic->slowest_at_ns = (now_ - each).count();
  traffic->slowest_length = 4096;
  add(std::move(traffic));
}

void Story::end_round() {
  wait(500ms);
  add(Builder<event::Round>());
}

}  // namespace rdmatrace::test
