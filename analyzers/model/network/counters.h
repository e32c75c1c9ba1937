// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/driver.h"
#include "analyzers/model/objects.h"
#include "analyzers/model/recording.h"

namespace rdmatrace {

// When the devices' counters rose, by what they mean.
class Counters {
 public:
  struct Rise {
    Time from;  // some time between these two
    Time to;
    Counted meaning;
    uint64_t amount;
    std::string_view name = {};  // of the counter; empty once rises have been joined

    bool names_trouble() const { return meaning < Counted::sent && !name.empty(); }
  };

  Counters(Feed& feed, const Recording& recording, const Objects& objects);

  // The oldest first.
  const std::map<DevicePtr, std::vector<Rise>>& rises() const { return rises_; }
  // All that may have happened in that time. `device` may be null.
  uint64_t sum(const DevicePtr& device, Counted meaning, Time from = Time::min(),
               Time to = Time::max()) const;
  // Of every counter of trouble, by device and by its own name.
  const std::map<std::string, std::map<std::string, uint64_t>>& totals() const { return totals_; }
  // Whether a rise would show: the device has such counters, and they were read.
  bool are_known(const Device& device) const;
  // They were read every second, and not only at the start and the end.
  bool are_sampled() const { return !recording_.setting("recorder", "links").empty(); }

  static std::vector<std::string_view> names_to_sample(const Driver& driver);

 private:
  struct Reading {
    Time time;
    uint64_t value;
  };

  void read(const event::Setting& setting);
  void add(const DevicePtr& device, Rise rise);

  const Recording& recording_;
  const Objects& objects_;
  std::map<std::string, Reading> last_;  // by scope and name
  std::set<std::string, std::less<>> read_devices_;
  std::map<DevicePtr, std::vector<Rise>> rises_;
  std::map<std::string, std::map<std::string, uint64_t>> totals_;
};

}  // namespace rdmatrace
