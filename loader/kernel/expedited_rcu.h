// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel's switch for short RCU grace periods.
#pragma once

#include "base/files.h"

namespace rdmatrace {

// Removing a probe waits for several RCU grace periods, one probe at a time: 15 s for ours.
// While this lives, the kernel hurries its grace periods. A process of its own sets the switch
// back, so that this happens after kill -9 too.
class ExpeditedRcu {
 public:
  explicit ExpeditedRcu(const Path& path = "/sys/kernel/rcu_expedited");
  ExpeditedRcu(const ExpeditedRcu&) = delete;
  ExpeditedRcu& operator=(const ExpeditedRcu&) = delete;
  ~ExpeditedRcu();

 private:
  Fd lifeline_;
  int keeper_ = -1;
};

}  // namespace rdmatrace
