// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/time.h"

namespace rdmatrace {

struct BackingDevice {
  std::string path;
  bool suspended = false;  // it then holds back requests, and counts none of them as in flight
  uint64_t in_flight = 0;

  bool holds_io() const { return suspended || in_flight != 0; }
};

// Remembers when the devices behind this machine's targets were suspended or busy.
class BackingDevices {
 public:
  // What holds from that time on, for one of a service's devices. It starts as what held before.
  BackingDevice& change(const std::string& service, const std::string& unit, Time time);

  bool serves(const std::string& service) const { return services_.contains(service); }
  std::vector<BackingDevice> holding_io(const std::string& service, Time from, Time to) const;

 private:
  using History = std::map<Time, BackingDevice>;

  std::map<std::string, std::map<std::string, History>> services_;
};

}  // namespace rdmatrace
