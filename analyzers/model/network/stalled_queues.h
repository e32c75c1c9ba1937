// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Send queues that stand still after a resend. A sound driver goes on resending, until it is
// answered or gives up.
#pragma once

#include <map>
#include <optional>

#include "analyzers/model/objects.h"

namespace rdmatrace {

class StalledQueues {
 public:
  StalledQueues(Feed& feed, Objects& objects);

  // How long the queue has not moved since its QP's last resend; 0 if it has, or not for long.
  Duration time_for(const QueueContents& queues) const;

 private:
  struct LastResend {
    Time time;
    std::optional<QueueContents> next = {};
  };

  void note(const QueueContents& queues);

  std::map<Address, LastResend> resends_;
};

}  // namespace rdmatrace
