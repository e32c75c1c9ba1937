// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A few kilobytes of zstd can describe more than any machine holds. These limits stop such a file.
#pragma once

#include <string>
#include <unordered_set>

#include "base/recycling.h"
#include "traces/events/event.h"

namespace rdmatrace {

struct ReadLimits {
  // One software device can have 524,286 MRs.
  size_t live_objects = size_t{1} << 21;
  // What the process may grow by while one trace is read, whatever is made of the events.
  size_t memory = size_t{2} << 30;
};

// Throws at the first event that is past a limit.
class LimitGuard {
 public:
  LimitGuard(std::string name, ReadLimits limits);

  void admit(Event event);

 private:
  void count_objects(Event event);
  [[noreturn]] void refuse(const std::string& what) const;

  std::string name_;
  ReadLimits limits_;
  bool lifted_;
  std::unordered_set<Address, std::hash<Address>, std::equal_to<>, Recycling<Address>> live_;
  size_t memory_before_;
  size_t bytes_unweighed_ = 0;
};

}  // namespace rdmatrace
