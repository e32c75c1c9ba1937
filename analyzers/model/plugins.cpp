// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/plugins.h"

#include <algorithm>

namespace rdmatrace {
namespace {

// They have no folder, so they get what the RDMA core shows.
constexpr auto kOtherConsumers =
    std::to_array<Consumer>({{"9pnet_rdma", "9P"}, {"ko2iblnd", "Lustre"}});

constexpr auto kCoreSteps = std::to_array<Step>({
    {Hook::cm_disconnect, "disconnect"},
    {Hook::cm_destroy_id, "disconnect"},
    {Hook::modify_qp, "modify"},
    {Hook::drain_qp, "drain"},
    {Hook::drain_sq, "drain"},
    {Hook::drain_rq, "drain"},
    {Hook::mr_pool_destroy, "mr_pool"},
    {Hook::dereg_mr, "mr_pool"},
    {Hook::destroy_qp, "qp_destroy"},
    {Hook::free_cq, "cq_destroy"},
    {Hook::mr_pool_init, "", Step::fills_mr_pool},
    {Hook::check_transition, "", Step::answers_yes_or_no},
    {Hook::device_remove, "", Step::removes_service},
});

const Consumer* find_consumer(std::span<const Consumer> consumers, std::string_view module) {
  const auto found = std::find_if(consumers.begin(), consumers.end(),
                                  [&](const Consumer& one) { return one.module == module; });
  return found == consumers.end() ? nullptr : &*found;
}

const Consumer* consumer_of(std::string_view module) {
  const Protocol* protocol = protocol_of_module(module);
  return protocol != nullptr ? find_consumer(protocol->consumers, module)
                             : find_consumer(kOtherConsumers, module);
}

}  // namespace

const Driver* driver_with_id(uint32_t id) {
  for (const Driver* driver : all_drivers()) {
    if (driver->id == id) return driver;
  }
  return nullptr;
}

const Driver* driver_named(std::string_view name) {
  for (const Driver* driver : all_drivers()) {
    if (driver->name == name) return driver;
  }
  return nullptr;
}

std::vector<std::string_view> drivers_with(Evidence what) {
  std::vector<std::string_view> names;
  for (const Driver* driver : all_drivers()) {
    if (find_supply(driver->supplies, what) != nullptr) names.push_back(driver->name);
  }
  return names;
}

const Protocol* protocol_named(std::string_view name) {
  for (const Protocol* protocol : all_protocols()) {
    if (protocol->name == name) return protocol;
  }
  return nullptr;
}

const Protocol* protocol_of_module(std::string_view module) {
  for (const Protocol* protocol : all_protocols()) {
    if (find_consumer(protocol->consumers, module) != nullptr) return protocol;
  }
  return nullptr;
}

const Protocol* protocol_of_hook(Hook hook) {
  for (const Protocol* protocol : all_protocols()) {
    for (const Step& step : protocol->steps) {
      if (step.hook == hook) return protocol;
    }
  }
  return nullptr;
}

const Supply* supply_of(std::string_view module, Evidence what) {
  const Consumer* consumer = consumer_of(module);
  return consumer == nullptr ? nullptr : find_supply(consumer->supplies, what);
}

std::string_view role_of_module(std::string_view module) {
  const Consumer* consumer = consumer_of(module);
  return consumer == nullptr ? "" : consumer->role;
}

bool expects_lost_peers(std::string_view module) {
  const Consumer* consumer = consumer_of(module);
  return consumer != nullptr && consumer->expects_lost_peers;
}

bool is_driver_module(std::string_view module) {
  return std::any_of(all_drivers().begin(), all_drivers().end(),
                     [&](const Driver* driver) { return driver->module == module; });
}

const Step& step_of(Hook hook) {
  static const auto steps = [] {
    std::array<Step, kHookCount> table{};
    for (const Step& step : kCoreSteps) table.at(index_of(step.hook)) = step;
    for (const Protocol* protocol : all_protocols()) {
      for (const Step& step : protocol->steps) table.at(index_of(step.hook)) = step;
    }
    return table;
  }();
  return steps.at(index_of(hook));
}

std::vector<Hook> hooks_that_are(unsigned any_of_traits) {
  std::vector<Hook> hooks = every_hook();
  std::erase_if(hooks, [&](Hook hook) { return !step_of(hook).is(any_of_traits); });
  return hooks;
}

const Wordings& known_wordings() {
  static const Wordings wordings = [] {
    Wordings all;
    for (const Protocol* protocol : all_protocols()) all.add(protocol->name, protocol->wordings);
    for (const Driver* driver : all_drivers()) all.add(driver->name, driver->wordings);
    return all;
  }();
  return wordings;
}

}  // namespace rdmatrace
