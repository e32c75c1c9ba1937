// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/machine_traits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

// These name one machine or one moment, so they differ between any two runs.
bool is_incidental_setting(std::string_view scope, std::string_view key) {
  static const std::set<std::string_view> keys{"node_guid", "state", "cntlid", "inflight",
                                               "dm/suspended"};
  return scope.ends_with("/counters") || scope == "recorder" || scope == "pinned" ||
         key.starts_with("gid") || keys.contains(key);
}

// A key that only one side has was not recorded there, or does not exist in that kernel.
template <typename Scope>
void compare_traits(const std::string& name, const Scope& good, const Scope& bad,
                    std::vector<TraitDifference>& differences) {
  std::map<std::string, TraitDifference> by_key;
  for (const auto& [key, values] : good) by_key[key].good.assign(values.begin(), values.end());
  for (const auto& [key, values] : bad) by_key[key].bad.assign(values.begin(), values.end());
  for (const auto& [key, both] : by_key) {
    if (both.good != both.bad) differences.push_back({name, key, both.good, both.bad});
  }
}

template <typename Map>
std::vector<std::string> keys_missing_from(const Map& other, const Map& map) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : map) {
    if (!other.contains(key)) keys.push_back(key);
  }
  return keys;
}

}  // namespace

MachineTraits::MachineTraits(Model& model) : counters_(model.counters) {
  model.feed.on<event::Environment>([this](const event::Environment& e) {
    release_ = text_of(e, e.release);
    const auto note = [&](const char* key, const auto& value) {
      if (std::string text = fmt::to_string(value); !text.empty()) system_[key] = {std::move(text)};
    };
    note("kernel", release_);
    note("kernel_build", text_of(e, e.version));
    note("arch", text_of(e, e.arch));
    note("host", text_of(e, e.host));
    note("command", text_of(e, e.command));
    note("recorder", text_of(e, e.recorder));
    note("page_size", e.page_size);
    note("cpus", e.cpus);
    note("taint", hex(e.taint));
    note("record_io", e.io != 0);
  });
  model.feed.on<event::Module>([this](const event::Module& e) {
    Values& builds = build_ids_[std::string(text_of(e.name))];
    if (!text_of(e, e.build_id).empty()) builds.emplace(text_of(e, e.build_id));
  });
  model.feed.on<event::Device>([this](const event::Device& e) {
    Scope& device = devices_[std::string(text_of(e.name))];
    device["node_type"].insert(name_of(Meaning::node_type, e.node_type));
    for (const Field& field : find_schema(RT_EVENT_device)->fields) {
      if (field.name.starts_with("max_"))
        device[std::string(field.name)].insert(std::to_string(field.integer(Event(e.header))));
    }
  });
  model.feed.on<event::Setting>([this](const event::Setting& e) {
    add_setting(text_of(e, e.scope), text_of(e, e.key), text_of(e, e.value));
  });
}

// Controllers, ports and subsystems are numbered and named anew in each run, so each kind is one.
void MachineTraits::add_setting(std::string_view scope, std::string_view key,
                                std::string_view value) {
  const auto parts = split(scope, "/");
  if (parts.empty() || is_incidental_setting(scope, key)) return;
  if (parts[0] == "device" && parts.size() > 1) {
    const std::string port = parts.size() > 2 ? fmt::format("port {} ", parts[2]) : "";
    devices_[std::string(parts[1])][port + std::string(key)].emplace(value);
  } else if (parts[0] == "module" && parts.size() > 1) {
    settings_[fmt::format("module {}", parts[1])][std::string(key)].emplace(value);
  } else {
    settings_[std::string(parts[0])][std::string(key)].emplace(value);
  }
}

void MachineTraits::compare_modules(const MachineTraits& bad, Differences& differences) const {
  TraitDifference loaded{"modules", "loaded only here",
                         keys_missing_from(bad.build_ids_, build_ids_),
                         keys_missing_from(build_ids_, bad.build_ids_)};
  if (!loaded.good.empty() || !loaded.bad.empty()) differences.push_back(std::move(loaded));
  // Between two kernels every module differs.
  if (release_ != bad.release_) return;
  TraitDifference rebuilt{"modules", "build id"};
  for (const auto& [name, builds] : build_ids_) {
    const auto other = bad.build_ids_.find(name);
    if (other == bad.build_ids_.end() || builds.empty() || other->second.empty() ||
        builds == other->second) {
      continue;
    }
    rebuilt.good.push_back(fmt::format("{} {:.8}", name, fmt::join(builds, "/")));
    rebuilt.bad.push_back(fmt::format("{} {:.8}", name, fmt::join(other->second, "/")));
  }
  if (!rebuilt.good.empty()) differences.push_back(std::move(rebuilt));
}

// Devices are paired by name, and the rest in order: each run may have another driver.
void MachineTraits::compare_devices(const MachineTraits& bad, Differences& differences) const {
  const auto only_good = keys_missing_from(bad.devices_, devices_);
  const auto only_bad = keys_missing_from(devices_, bad.devices_);
  if (only_good != only_bad) differences.push_back({"devices", "only here", only_good, only_bad});
  for (const auto& [name, device] : devices_) {
    if (bad.devices_.contains(name))
      compare_traits("device " + name, device, bad.devices_.at(name), differences);
  }
  for (size_t i = 0; i < std::min(only_good.size(), only_bad.size()); ++i) {
    compare_traits(fmt::format("device {}/{}", only_good[i], only_bad[i]),
                   devices_.at(only_good[i]), bad.devices_.at(only_bad[i]), differences);
  }
}

// Any two runs differ in their traffic, and a little in all else. So only a counter of trouble is
// told, and only if it rose ten times as much in one of them.
void MachineTraits::compare_counters(const MachineTraits& bad, Differences& differences) const {
  std::map<std::pair<std::string, std::string>, std::array<uint64_t, 2>> rises;
  for (const size_t run : {0, 1}) {
    for (const auto& [device, totals] : (run == 0 ? counters_ : bad.counters_).totals()) {
      for (const auto& [name, rise] : totals) rises[{device, name}][run] = rise;
    }
  }
  for (const auto& [what, rise] : rises) {
    if (std::max(rise[0], rise[1]) > 10 * std::min(rise[0], rise[1]))
      differences.push_back({"counters of " + what.first,
                             what.second,
                             {"+" + grouped(rise[0])},
                             {"+" + grouped(rise[1])}});
  }
}

std::vector<TraitDifference> MachineTraits::against(const MachineTraits& bad) const {
  Differences differences;
  // A kernel log says nothing of its machine, which is no difference.
  if (system_.empty() || bad.system_.empty()) return differences;
  compare_traits("system", system_, bad.system_, differences);
  compare_modules(bad, differences);
  compare_devices(bad, differences);
  compare_counters(bad, differences);
  for (const auto& [name, scope] : settings_) {
    if (bad.settings_.contains(name))
      compare_traits(name, scope, bad.settings_.at(name), differences);
  }
  return differences;
}

}  // namespace rdmatrace
