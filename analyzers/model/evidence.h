// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What checks need to see, and what drivers and protocols declare that they show.
#pragma once

#include <array>
#include <span>

#include "traces/events/hooks.h"

namespace rdmatrace {

enum class Evidence {
  // Of a driver.
  refused_keys,
  failed_invalidations,
  full_cqs,
  queue_contents,
  process_posts,
  process_completions,
  hidden_errors,  // it reports some errors as flushes, and their true status shows elsewhere
  true_states,    // the state from which a modify starts is the QP's, also after an error
  dropped_qps,    // it has a function that every error passes, and healthy I/O does not
  firmware_commands,
  async_events,  // where they are needless, no QP or SRQ ever gets an error event
  resends,       // of each QP

  // Of a protocol's module.
  timeouts,
  logins,  // and those that do not go through rdma_cm
  teardowns,
  qp_events,           // where the core has no place that all of them pass
  failed_completions,  // of those that an interrupt can poll
  refused_posts,       // of those that an interrupt can make
};

struct Supply {
  enum Source { probes, log, needless };  // needless: it has no such thing

  Evidence what;
  std::array<Hook, 2> hooks = {};
  Source source = probes;
};

// Null if it is not among them.
inline const Supply* find_supply(std::span<const Supply> supplies, Evidence what) {
  for (const Supply& supply : supplies) {
    if (supply.what == what) return &supply;
  }
  return nullptr;
}

// What a task waits for that sleeps in one of these functions, which blanks separate.
struct Wait {
  std::string_view functions;
  std::string_view awaited;
};

}  // namespace rdmatrace
