// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <span>
#include <vector>

#include "analyzers/model/connections.h"

namespace rdmatrace {

// Where a trace's clock stands against that of the first trace it shares connections with.
struct Clock {
  size_t base = 0;    // the trace itself if it is that first one
  Duration offset{};  // add it to the trace's times
  Duration uncertainty{};
  size_t connections = 0;
};

// Wall clocks play no part: they may be minutes apart.
std::vector<Clock> align_clocks(std::span<const std::vector<Handshake>> traces);

}  // namespace rdmatrace
