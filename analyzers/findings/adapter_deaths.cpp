// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/adapter_deaths.h"

#include <fmt/format.h>
#include "analyzers/findings/firmware_explanation.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {

using namespace std::chrono_literals;

AdapterDeaths::AdapterDeaths(Model& model) : model_(model), deaths_(model, explain) {
  model.feed.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
    if (e.async_event == kernel::kDeviceFatal)
      note_by_probe(model_.objects.live_device(e.device), true);
  });
  model.feed.on<event::Completion>([this](const event::Completion& e) {
    const QpPtr qp = e.status == kernel::kFlush ? model_.objects.qp(e.qp) : nullptr;
    const Driver* driver = qp ? qp->device->driver : nullptr;
    if (driver != nullptr && driver->dead_flush_code == e.vendor_err)
      note_by_probe(qp->device, false);
  });
  model.feed.on<event::Device>([this](const event::Device& e) {
    if (!Event(e.header).has(RT_EXISTING)) note_recovery(text_of(e.name));
  });
  model.log.heard.listen([this](const LogLine& line) { read(line); });
}

std::shared_ptr<AdapterDeaths::Death> AdapterDeaths::find_open(std::string_view adapter) const {
  const auto found = open_.find(adapter);
  return found == open_.end() ? nullptr : found->second;
}

AdapterDeaths::Death& AdapterDeaths::note(std::string_view adapter,
                                          const std::vector<DevicePtr>& devices) {
  constexpr size_t kMaxOpen = 4096;
  std::shared_ptr<Death> death = find_open(adapter);
  if (!death && !devices.empty()) death = find_open(devices[0]->name);
  if (!death) {
    death = std::make_shared<Death>(Death{
        model_.feed.now(), devices.empty() ? std::string(adapter) : devices[0]->name, devices});
    for (const DevicePtr& device : devices) death->users.emplace_back(model_.objects, *device);
    deaths_.add({death});
  }
  if (open_.size() > kMaxOpen) open_.clear();
  for (const DevicePtr& device : devices) open_[device->name] = death;
  return *(open_[std::string(adapter)] = death);
}

void AdapterDeaths::note_by_probe(const DevicePtr& device, bool by_event) {
  if (!device) return;
  const std::string_view address = text_of(device->facts.adapter);
  Death& death = note(address.empty() ? device->name : address, {device});
  death.seen_by_probe = true;
  death.by_event |= by_event;
}

void AdapterDeaths::note_recovery(std::string_view adapter) {
  const std::shared_ptr<Death> death = find_open(adapter);
  if (!death) return;
  death->recovered = model_.feed.now();
  std::erase_if(open_, [&](const auto& entry) { return entry.second == death; });
}

void AdapterDeaths::read(const LogLine& line) {
  constexpr size_t kMaxLines = 6;
  if (!is_of_adapter(line.kind)) return;
  const std::string adapter = line.value("adapter");
  if (line.kind == Message::Kind::adapter_died)
    note(adapter, model_.objects.devices_of(driver_named(line.source()), adapter));
  const std::shared_ptr<Death> death = find_open(adapter);
  if (death && death->lines.size() < kMaxLines &&
      is_any(line, {Message::Kind::adapter_died, Message::Kind::adapter_note,
                    Message::Kind::adapter_recovered}))
    death->lines.push_back(line);
  if (line.kind == Message::Kind::adapter_recovered) note_recovery(adapter);
}

void AdapterDeaths::explain(Conclusion& conclusion, const Kept& kept) {
  const Death& death = *kept.death;
  const Model& model = conclusion.model();
  const std::string title = fmt::format("the adapter {} has died", death.name);
  Episode episode;
  for (const LogLine& line : death.lines) episode.add(line);
  Finding& finding = death.seen_by_probe || death.lines.empty()
                         ? conclusion.add(title, death.begin, death.begin)
                         : conclusion.add(title, scene_at(episode, death.lines.front()));
  finding.depth = Depth::death;
  finding.stands_in = true;
  finding.signature = "died " + death.name;
  finding.facts.update(
      {{"failure", "died"}, {"device", death.name}, {"came_back", death.recovered.has_value()}});

  uint64_t qps = 0;
  for (size_t i = 0; i < death.devices.size(); ++i) {
    const DeviceUsers& users = death.users[i];
    qps += users.qps;
    finding.links.insert(finding.links.end(), users.links.begin(), users.links.end());
    finding.links.push_back(device_link(death.devices[i]->name));
  }
  if (!death.devices.empty()) {
    finding.facts["qps"] = qps;
    finding.end = death.recovered.value_or(model.feed.now());
    finding.say(fmt::format("{} failed {}, with {} on it{}.", adapter_text(model, death.name),
                            when_text(model, death.begin), counted(qps, "QP"),
                            death.by_event ? "; the driver raised DEVICE_FATAL" : ""));
  } else if (finding.source == Finding::Source::log) {
    finding.end = death.recovered.value_or(death.begin + 10min);
    finding.links.push_back(kAnyLoggedTrouble);
    finding.say("The log does not say who used it, so the consequences are only probable.");
  }

  std::string why = "its driver has given it up";
  for (const LogLine& line : death.lines) {
    if (death.seen_by_probe)
      finding.evidence.push_back(conclusion.sides().front().label + line.quoted());
    if (line.has("note")) finding.say("The driver says: " + line.value("note") + ".");
    if (&line == &death.lines.front() && line.has("why")) why = line.value("why");
  }
  finding.say(death.recovered ? "The driver has brought it back, without its QPs and keys."
                              : "Nothing shows that it came back.");
  finding.blame(why + ".");
  finding.advice =
      "check the adapter's cooling, power and PCI slot, and send its health report (`devlink "
      "health dump show`) to its maker.";
}

}  // namespace rdmatrace
