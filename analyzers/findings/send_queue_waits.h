// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// Some consumers keep count of their send queue's room, and wait instead of posting. They only
// count that, in the setting `send_queue_waits` of the scope PROTOCOL/SERVER, or PROTOCOL on a
// server.
class SendQueueWaits {
 public:
  explicit SendQueueWaits(Model& model);
  void conclude(Conclusion& conclusion) const;

 private:
  struct Waits {
    uint64_t reading = 0;
    uint64_t risen = 0;
    bool or_more = false;
    Time since{};
    Time until{};
  };

  std::map<std::string, Waits> by_scope_;
};

}  // namespace rdmatrace
