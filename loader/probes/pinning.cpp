// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The part of Probes that moves the I/O path to fentry and fexit, for --pin-modules.
#include <algorithm>

#include "base/error.h"
#include "bpf/images.h"
#include "loader/probes/probes.h"

namespace rdmatrace {
namespace {

std::string pinned_object(const std::string& object) { return "pinned_" + object; }

bool is_in_kernel(const std::string& module) {
  return module == kCoreKernel || path_exists(Path("/sys/module") / module / "initstate");
}

}  // namespace

void Probes::tell_pinning(const std::string& module, const std::string& outcome) {
  // A failure for one part of a module must not be overwritten.
  if (!pinning_told_.insert(module).second && outcome == "yes") return;
  Builder<event::Setting> setting;
  post_(std::move(setting.set(&event::Setting::scope, "pinned")
                      .set(&event::Setting::key, module)
                      .set(&event::Setting::value, outcome)));
}

// Takes those of the plan's functions out of `unpinned` that it has armed.
void Probes::pin(Group& group, const Plan& plan, Functions& unpinned) {
  Plan pinned = plan;
  pinned.object = pinned_object(plan.object);
  std::erase_if(pinned.functions, [](const auto& one) { return !is_on_io_path(one.first); });
  if (!options_.pin_modules || pinned.functions.empty() || bpf_image(pinned.object).empty()) return;
  const std::string module = pinned.functions.begin()->second.module;
  if (!is_in_kernel(module)) {
    too_late_to_pin_.insert(module);
    return;
  }
  std::map<Hook, ArmedHook> armed;
  try {
    const std::shared_ptr<const BpfObject> object = load(pinned);
    for (const auto& [hook, function] : pinned.functions) {
      const auto [entry, exit] = programs_of(hook);
      if (object->program(entry) != nullptr || object->program(exit) != nullptr)
        armed.emplace(hook, attach(object, hook, function));
    }
  } catch (const Error& error) {
    return tell_pinning(module, error.what());
  }
  for (const auto& [hook, unused] : armed) unpinned.erase(hook);
  group.armed.merge(armed);
  tell_pinning(module, "yes");
}

// A driver whose queues we can read has an object of its own.
void Probes::pin_ops(Group& group, Plan& plan) {
  const auto post = plan.functions.find(Hook::op_post_send);
  const std::string driver = post == plan.functions.end() ? "" : post->second.module;
  if (!options_.pin_modules || bpf_image(pinned_object(driver)).empty())
    return pin(group, plan, plan.functions);
  const Modules::Found found = modules_.find(driver);
  pin(group, {driver, driver, found.build, plan.functions, plan.config}, plan.functions);
}

}  // namespace rdmatrace
