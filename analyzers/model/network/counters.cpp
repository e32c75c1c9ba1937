// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/network/counters.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace rdmatrace {
namespace {

// The name in it is the driver's table's, which lasts.
std::optional<CounterNames> find_counter(const Driver& driver, std::string_view name) {
  for (const CounterNames& row : driver.counters) {
    for (const std::string_view known : split(row.names, " ")) {
      if (known == name) return CounterNames{row.meaning, known};
    }
  }
  return std::nullopt;
}

}  // namespace

Counters::Counters(Feed& feed, const Recording& recording, const Objects& objects)
    : recording_(recording), objects_(objects) {
  feed.on<event::Setting>([this](const event::Setting& e) { read(e); });
}

std::vector<std::string_view> Counters::names_to_sample(const Driver& driver) {
  std::vector<std::string_view> names;
  for (const CounterNames& row : driver.counters) {
    if (row.meaning >= Counted::sent) continue;
    for (const std::string_view name : split(row.names, " ")) names.push_back(name);
  }
  return names;
}

// The scope is "device/NAME/PORT/counters", or without the port.
void Counters::read(const event::Setting& setting) {
  const std::string_view scope = text_of(setting, setting.scope);
  if (!scope.starts_with("device/") || !scope.ends_with("/counters")) return;
  const DevicePtr device = objects_.device_named(split(scope, "/")[1]);
  if (!device || device->driver == nullptr) return;
  const std::string name(text_of(setting, setting.key));
  const std::optional<CounterNames> counter = find_counter(*device->driver, name);
  const auto value = parse_number<uint64_t>(text_of(setting, setting.value));
  if (!counter || !value) return;
  read_devices_.insert(device->name);
  const Reading now{time_of(setting), *value};
  const Reading before =
      std::exchange(last_.try_emplace(std::string(scope) + name, now).first->second, now);
  // A lower value is that of a new device, and an excerpt restates what it has left out.
  if (now.value <= before.value || Event(setting.header).has(RT_RESTATED)) return;
  // Only changes are recorded, so the last look was later than the last event.
  const bool timed = are_sampled() && counter->meaning < Counted::sent;
  add(device, {timed ? std::max(before.time, now.time - std::chrono::seconds(2)) : before.time,
               now.time, counter->meaning, now.value - before.value, counter->names});
  if (counter->meaning < Counted::sent) totals_[device->name][name] += now.value - before.value;
}

// Past a limit the times grow coarser: each rise joins the one before it of the same meaning.
void Counters::add(const DevicePtr& device, Rise rise) {
  constexpr size_t kMaxRises = 16384;
  std::vector<Rise>& rises = rises_[device];
  rises.push_back(rise);
  if (rises.size() < kMaxRises) return;
  std::map<Counted, Rise> waiting;
  std::vector<Rise> joined;
  for (const Rise& one : rises) {
    if (const auto first = waiting.extract(one.meaning)) {
      joined.push_back(
          {first.mapped().from, one.to, one.meaning, first.mapped().amount + one.amount});
    } else {
      waiting.emplace(one.meaning, one);
    }
  }
  for (const auto& [meaning, one] : waiting) joined.push_back(one);
  std::stable_sort(joined.begin(), joined.end(),
                   [](const Rise& a, const Rise& b) { return a.to < b.to; });
  rises = std::move(joined);
}

uint64_t Counters::sum(const DevicePtr& device, Counted meaning, Time from, Time to) const {
  const auto found = rises_.find(device);
  if (found == rises_.end()) return 0;
  const std::vector<Rise>& rises = found->second;
  uint64_t sum = 0;
  auto rise = std::partition_point(rises.begin(), rises.end(),
                                   [&](const Rise& one) { return one.to < from; });
  for (; rise != rises.end(); ++rise)
    sum += rise->meaning == meaning && rise->from <= to ? rise->amount : 0;
  return sum;
}

bool Counters::are_known(const Device& device) const {
  return read_devices_.contains(device.name) &&
         recording_.setting("device/" + device.name, "answers") != "no" &&
         (are_sampled() || !device.removal);
}

}  // namespace rdmatrace
