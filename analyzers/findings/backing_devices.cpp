// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/backing_devices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzers/findings/conclusion.h"
#include "base/strings.h"

namespace rdmatrace {

BackingDevices::BackingDevices(Feed& feed) {
  feed.on<event::Setting>([this](const event::Setting& e) {
    const std::string_view scope = text_of(e, e.scope);
    const std::string_view key = text_of(e, e.key);
    const std::string_view value = text_of(e, e.value);
    if (!scope.starts_with("nvmet/") ||
        (key != "device_path" && key != "inflight" && key != "dm/suspended")) {
      return;
    }
    History& history = namespaces_[std::string(scope)];
    BackingDevice device = history.empty() ? BackingDevice{} : history.rbegin()->second;
    if (key == "device_path") {
      device = {std::string(value)};
    } else if (key == "dm/suspended") {
      device.suspended = value == "1";
    } else {
      device.in_flight = 0;
      for (const std::string_view count : split(value, " ")) {
        device.in_flight += parse_number<uint32_t>(count).value_or(0);
      }
    }
    if (history.size() == 1024) history.erase(history.begin());
    history[time_of(e)] = std::move(device);
  });
}

std::vector<BackingDevice> BackingDevices::suspects(const std::string& subsystem, Time from,
                                                    Time to) const {
  const std::string prefix = "nvmet/" + subsystem + "/";
  std::vector<BackingDevice> all;
  std::vector<BackingDevice> holding;
  for (auto entry = namespaces_.lower_bound(prefix);
       entry != namespaces_.end() && entry->first.starts_with(prefix); ++entry) {
    const History& history = entry->second;
    const auto last = history.upper_bound(to);
    if (last == history.begin()) continue;
    all.push_back({std::prev(last)->second.path});
    // Values are recorded when they change, so the last one before `from` may still have held.
    for (auto state = last; state != history.begin();) {
      --state;
      if (state->second.holds_io()) {
        if (state->first >= from || std::next(state) == last) holding.push_back(state->second);
        break;
      }
      if (state->first < from) break;
    }
  }
  return holding.empty() && all.size() == 1 ? all : holding;
}

// The commands may as well wait for RDMA transfers, unless the device was seen to hold I/O.
void BackingDevices::explain_wait(Finding& finding, const std::string& subsystem,
                                  std::string_view how_long) const {
  const std::vector<BackingDevice> devices = suspects(subsystem, finding.begin, finding.end);
  const std::string which = devices.empty() ? "" : " " + backing_text(devices);
  if (!devices.empty()) finding.facts["backing_device"] = devices.front().path;
  finding.depth = Depth::aftermath;
  finding.links.push_back(subsystem_link(subsystem));
  finding.as_consequence = fmt::format(
      "the target {} for its backing device{} before it could release a queue", how_long, which);
  finding.blame(
      fmt::format("the target waits for commands that its backing device{} has not finished.",
                  which),
      !devices.empty() && devices.front().holds_io());
  finding.advice = "look at the backing device.";
}

std::string backing_text(const std::vector<BackingDevice>& devices) {
  std::vector<std::string> names;
  for (const BackingDevice& device : devices) {
    const std::string state = device.suspended ? " (suspended)"
                              : device.in_flight != 0
                                  ? fmt::format(" ({} in flight)", device.in_flight)
                                  : "";
    names.push_back(device.path + state);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace rdmatrace
