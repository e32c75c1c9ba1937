// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/backing_devices.h"

namespace rdmatrace {

BackingDevice& BackingDevices::change(const std::string& service, const std::string& unit,
                                      Time time) {
  History& history = services_[service][unit];
  BackingDevice before = history.empty() ? BackingDevice{} : history.rbegin()->second;
  if (history.size() == 1024) history.erase(history.begin());
  return history[time] = std::move(before);
}

std::vector<BackingDevice> BackingDevices::holding_io(const std::string& service, Time from,
                                                      Time to) const {
  std::vector<BackingDevice> holding;
  if (!serves(service)) return holding;
  for (const auto& [unit, history] : services_.at(service)) {
    // Values are recorded when they change, so the last one before `from` may still have held.
    const auto last = history.upper_bound(to);
    for (auto state = last; state != history.begin();) {
      --state;
      if (state->second.holds_io()) {
        if (state->first >= from || std::next(state) == last) holding.push_back(state->second);
        break;
      }
      if (state->first < from) break;
    }
  }
  return holding;
}

}  // namespace rdmatrace
