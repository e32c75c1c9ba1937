// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/summary.h"

#include <algorithm>

#include "analyzers/findings/splats/hung_tasks.h"
#include "analyzers/model/driver.h"
#include "analyzers/relating/other_logs.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

TraceSummary::Active active_in(const Model& model) {
  const Recording::Probe* probe = model.recording.probe(Hook::object_add);
  TraceSummary::Active active{probe != nullptr && probe->state != RT_PROBE_UNAVAILABLE &&
                              !model.recording.lost_since(Hook::none, {})};
  for (const DevicePtr& device : model.objects.all_devices()) {
    auto& names = active.devices;
    if (device->used && std::find(names.begin(), names.end(), device->name) == names.end())
      names.push_back(device->name);
  }
  for (const auto& [owner, use] : model.activity.consumers()) {
    active.consumers.push_back(
        {owner.pid == Activity::kManyProcesses ? Owner{0, owner.name} : owner, use.qps});
    active.qps += use.qps;
  }
  active.sessions.assign(model.activity.sessions().begin(), model.activity.sessions().end());
  active.sends = model.activity.sends();
  active.receives = model.activity.receives();
  return active;
}

}  // namespace

uint64_t TraceSummary::lost() const {
  uint64_t sum = 0;
  for (const auto& [cause, count] : losses) sum += count;
  return sum;
}

TraceSummary summarize(const std::string& name, const Model& model) {
  TraceSummary summary{name, model.recording.machine()};
  summary.log_only = model.recording.is_log();
  if (summary.log_only) summary.machine.host = model.recording.setting("log", "host");
  summary.notes = log_notes(model);
  if (std::string hung = other_hung_tasks(model); !hung.empty())
    summary.notes.push_back(std::move(hung));
  summary.light = model.recording.is_light();
  summary.pinning = model.recording.pinning();
  summary.active = active_in(model);
  summary.span = model.span();
  summary.events = model.events;
  summary.end = model.recording.end();
  summary.cuts = model.recording.cuts();
  summary.ended = model.recording.end().has_value();
  for (const auto& [what, loss] : model.recording.losses()) {
    summary.losses[name_of(Meaning::loss_cause, what.second)] += loss.count;
  }
  for (const DevicePtr& device : model.objects.all_devices()) {
    const std::string scope = "device/" + device->name;
    TraceSummary::DeviceLine line{device->name, "", model.recording.setting(scope, "fw_ver")};
    if (device->driver != nullptr) {
      line.driver = device->driver->module;
    } else if (const auto op = device->ops.find(Hook::op_post_recv); op != device->ops.end()) {
      line.driver = model.recording.symbol(op->second.symbol).module;
    }
    if (line.driver.empty() || line.driver == "vmlinux")
      line.driver = model.recording.setting(scope, "driver");
    if (std::find(summary.devices.begin(), summary.devices.end(), line) == summary.devices.end()) {
      summary.devices.push_back(std::move(line));
    }
  }
  return summary;
}

}  // namespace rdmatrace
