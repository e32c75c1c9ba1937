// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the model may ask of a running recorder. The answer comes back as recorded events.
#pragma once

#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

struct Lookup {
  enum class Kind {
    stack,             // of `thread`
    snapshot,          // the `qps`, blocked workers, and the storage settings
    driver_resources,  // the drivers' own tables
    key_history,       // of `key` on `device`
  };

  Kind kind;
  rt_occasion occasion;
  uint32_t thread = 0;
  std::vector<Address> qps = {};
  Address device = 0;
  uint32_t key = 0;
};

}  // namespace rdmatrace
