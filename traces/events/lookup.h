// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the model may ask of a running recorder. The answer comes back as recorded events.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

struct Lookup {
  enum class Kind {
    stack,             // of `thread`
    snapshot,          // the `qps`, blocked workers, and the storage settings
    driver_resources,  // the drivers' own tables
    key_history,       // of the `keys` on `device`; with `qp_num`, of those that it used last
    qps,               // only those
    ports,             // their states
    counters,          // those named in `counters`
  };
  using Counters = std::map<std::string, std::vector<std::string_view>>;  // by device

  Kind kind;
  rt_occasion occasion;
  uint32_t thread = 0;
  std::vector<Address> qps = {};
  Address device = 0;
  std::vector<uint32_t> keys = {};
  uint32_t qp_num = 0;
  Counters counters = {};
};

}  // namespace rdmatrace
