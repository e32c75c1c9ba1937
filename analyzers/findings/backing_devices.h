// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"

namespace rdmatrace {

struct BackingDevice {
  std::string path;
  bool suspended = false;
  uint64_t in_flight = 0;

  bool holds_io() const { return suspended || in_flight != 0; }
};

// Remembers when the devices behind the nvme target's namespaces were suspended or busy.
class BackingDevices {
 public:
  explicit BackingDevices(Feed& feed);

  // Those of the subsystem that held I/O in that time; if none did and it has only one, that one.
  std::vector<BackingDevice> suspects(const std::string& subsystem, Time from, Time to) const;
  // Explains a target queue's wait for its commands, which lasted for the finding's time.
  void explain_wait(Finding& finding, const std::string& subsystem,
                    std::string_view how_long) const;

 private:
  using History = std::map<Time, BackingDevice>;
  std::map<std::string, History> namespaces_;
};

// "/dev/dm-0 (suspended)"
std::string backing_text(const std::vector<BackingDevice>& devices);

}  // namespace rdmatrace
