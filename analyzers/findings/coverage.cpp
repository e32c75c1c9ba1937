// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/coverage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {

void Coverage::cannot_tell(std::string reason) {
  if (doubt_.empty()) doubt_ = std::move(reason);
}

void Coverage::needs(std::initializer_list<Hook> hooks, const Cleared& cleared) {
  for (const Hook hook : hooks) {
    if (hook == Hook::none) continue;
    if (model_.recording.leaves_out(hook)) {
      if (!cleared || !cleared(hook)) cannot_tell("--light has no probe on the I/O path");
    } else if (is_driver_op(hook)) {
      needs_driver_op(hook, cleared);
    } else {
      needs_probe(hook);
    }
    needs_no_loss(hook, cleared);
  }
}

void Coverage::needs_no_loss(Hook hook, const Cleared& cleared) {
  for (const auto& [what, loss] : model_.recording.losses()) {
    const auto& [lost_hook, cause] = what;
    if ((lost_hook != hook && lost_hook != Hook::none) || cause == RT_LOSS_LOG_OVERRUN ||
        !matters(what))
      continue;
    if (lost_hook == hook && is_skip(cause) && cleared && cleared(hook)) continue;
    cannot_tell("events were lost: " + name_of(Meaning::loss_cause, cause));
  }
}

bool Coverage::matters(const std::pair<Hook, uint32_t>& loss) const {
  const std::vector<TestRun>& runs = model_.tests.all();
  return options_.test.empty() || runs.empty() ||
         std::any_of(runs.begin(), runs.end(), [&](const TestRun& run) {
           return run.losses.contains(loss) && run.matches(options_.test);
         });
}

// Without its module a function cannot have run, so nothing was missed.
void Coverage::needs_probe(Hook hook) {
  const Recording::Probe* probe = model_.recording.probe(hook);
  if (probe == nullptr) {
    cannot_tell(fmt::format("recorded without the probe {}", hook_info(hook).name));
  } else if (probe->state == RT_PROBE_UNAVAILABLE) {
    cannot_tell(probe->reason);
  } else if (probe->state == RT_PROBE_NO_MODULE && hook_info(hook).module == "ib_core") {
    cannot_tell("this kernel has no ib_core");
  }
}

void Coverage::needs_driver_op(Hook hook, const Cleared& cleared) {
  needs_probe(Hook::device_add);
  for (const DevicePtr& device : model_.objects.all_devices()) {
    const auto op = device->ops.find(hook);
    // Some drivers serve processes only. An op that older recorders did not know is merely unseen.
    const bool has_none = !device->ops.empty() && device->facts.modify_qp != 0 &&
                          hook != Hook::op_post_srq_recv && hook != Hook::op_rw_ctx_init;
    const bool matters = hook == Hook::op_post_srq_recv ? device->has_kernel_srq
                         : hook == Hook::op_rw_ctx_init
                             ? device->used && device->facts.max_sgl_rd != 0
                             : device->used;
    if (matters && (op == device->ops.end() ? !has_none : !op->second.armed)) {
      cannot_tell(fmt::format("{}'s {} was not traced throughout", device->name,
                              hook_info(hook).name.substr(3)));
    }
    if (matters && op != device->ops.end() && op->second.stand_in != Hook::none) {
      needs_probe(op->second.stand_in);
      needs_no_loss(op->second.stand_in, cleared);
    }
  }
}

std::string Coverage::log_doubt() const {
  for (const auto& [what, loss] : model_.recording.losses()) {
    if (what.first == Hook::none && what.second != RT_LOSS_PROBES_OFF && matters(what))
      return "log lines were lost: " + name_of(Meaning::loss_cause, what.second);
  }
  return model_.log.forgot_trouble() ? "the log had more errors than are kept" : "";
}

void Coverage::needs_log() { cannot_tell(log_doubt()); }

void Coverage::needs_supply(const Supply& supply, const Cleared& cleared) {
  if (supply.source == Supply::log) needs_log();
  needs({supply.hooks[0], supply.hooks[1]}, cleared);
}

void Coverage::needs_driver(const Driver& driver) {
  const auto& devices = model_.objects.all_devices();
  if (std::none_of(devices.begin(), devices.end(),
                   [&](const DevicePtr& one) { return one->driver == &driver; }))
    cannot_tell(fmt::format("{} only", driver.name));
}

void Coverage::needs_of_drivers(Evidence what, const Cleared& cleared) {
  const std::string only = list_text(drivers_with(what)) + " only";
  const auto& devices = model_.objects.all_devices();
  if (std::none_of(devices.begin(), devices.end(),
                   [&](const DevicePtr& one) { return supply_of(*one, what) != nullptr; }))
    cannot_tell(only);
  for (const DevicePtr& device : devices) {
    if (device->used && supply_of(*device, what) == nullptr)
      cannot_tell(fmt::format("{}, and {} was used", only, device->name));
  }
  const bool all_idle =
      std::none_of(devices.begin(), devices.end(), [](const DevicePtr& one) { return one->used; });
  for (const DevicePtr& device : devices) {
    const Supply* supply = supply_of(*device, what);
    if (supply != nullptr && (device->used || all_idle)) needs_supply(*supply, cleared);
  }
}

void Coverage::needs_of_used_devices(Evidence what, std::string_view things) {
  for (const DevicePtr& device : model_.objects.all_devices()) {
    if (const Supply* supply = supply_of(*device, what)) {
      needs_supply(*supply, {});
    } else if (device->used) {
      cannot_tell(fmt::format("the {} of {} are not traced", things, device->name));
    }
  }
}

void Coverage::needs_qp_events(const Cleared& cleared) {
  const auto& devices = model_.objects.all_devices();
  if (std::none_of(devices.begin(), devices.end(), [](const DevicePtr& device) {
        const Supply* supply = supply_of(*device, Evidence::async_events);
        return device->used && (supply == nullptr || supply->source != Supply::needless);
      }))
    return;
  const Recording::Probe* common = model_.recording.probe(Hook::qp_event);
  if (common == nullptr || common->state == RT_PROBE_ARMED) return needs({Hook::qp_event}, cleared);
  for (const auto& [owner, use] : model_.activity.consumers()) {
    if (use.qps == 0) continue;
    if (owner.pid != 0) {
      needs({Hook::uverbs_qp_event}, cleared);
    } else if (const Supply* supply = supply_of(owner.name, Evidence::qp_events)) {
      needs_supply(*supply, cleared);
    } else {
      cannot_tell(fmt::format("this kernel does not show the QP events of {}", owner.name));
    }
  }
}

void Coverage::needs_for_processes(Evidence what, std::string_view things, const Cleared& cleared) {
  for (const DevicePtr& device : model_.objects.all_devices()) {
    if (!device->used_by_processes) continue;
    if (const Supply* supply = supply_of(*device, what)) {
      needs_supply(*supply, cleared);
      continue;
    }
    const auto names = drivers_with(what);
    cannot_tell(fmt::format("a process used {}, and only {} {} a process's {}", device->name,
                            list_text(names), names.size() == 1 ? "shows" : "show", things));
  }
}

void Coverage::needs_of_consumers(Evidence what, std::string_view things) {
  uses(what);
  needs({Hook::object_add});
  for (const auto& [owner, use] : model_.activity.consumers()) {
    if (owner.pid == 0 && use.qps != 0 && supply_of(owner.name, what) == nullptr)
      cannot_tell(fmt::format("the {} of {} are not traced", things, owner.name));
  }
}

// A protocol's probes are needed even if it seems idle: without them it may only seem so.
void Coverage::uses(Evidence what, const Cleared& cleared) {
  for (const DevicePtr& device : model_.objects.all_devices()) {
    const Supply* supply = supply_of(*device, what);
    if (device->used && supply != nullptr) needs_supply(*supply, cleared);
  }
  for (const Protocol* protocol : all_protocols()) {
    for (const Consumer& consumer : protocol->consumers) {
      const Supply* supply = find_supply(consumer.supplies, what);
      const bool active = model_.activity.consumers().contains({0, std::string(consumer.module)});
      if (supply != nullptr && (active || supply->source == Supply::probes))
        needs_supply(*supply, cleared);
    }
  }
}

Coverage::Cleared by_qp_health(const Model& model, QpHealth::Whose whose, QpHealth::Error error) {
  return [&model, whose, error](Hook hook) { return model.health.is_cleared(hook, whose, error); };
}

}  // namespace rdmatrace
