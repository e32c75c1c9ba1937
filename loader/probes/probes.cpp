// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "base/child.h"
#include "base/error.h"
#include "base/strings.h"
#include "bpf/images.h"
#include "loader/kernel/adapters.h"
#include "loader/kernel/expedited_rcu.h"

namespace rdmatrace {
namespace {

std::string kernel_release() {
  utsname name{};
  uname(&name);
  return name.release;
}

}  // namespace

Probes::Probes(const RecordingProfiles& profiles, const ProbeOptions& options, const Rings& rings,
               ModuleTrust& trust, Post post)
    : profiles_(profiles),
      options_(options),
      trust_(trust),
      post_(std::move(post)),
      modules_("/", kernel_release()),
      types_("/", options.btf),
      direct_reads_(find_direct_reads(types_.running())),
      config_{.page_size = static_cast<uint32_t>(system_page_size()),
              .io = static_cast<uint32_t>(options.io),
              .io_rings = rings.io_count(),
              .cpus = static_cast<uint32_t>(libbpf_num_possible_cpus()),
              .light = static_cast<uint32_t>(options.light),
              .timing = static_cast<uint32_t>(options.round != Duration()),
              .cast_type = direct_reads_.type} {
  // Each probe takes several, and with a few drivers that is more than the usual 1,024.
  allow_many_open_files();
  shared_.emplace("shared_control", fcntl(rings.control_map(), F_DUPFD_CLOEXEC, 0));
  shared_.emplace("shared_io", fcntl(rings.io_map(), F_DUPFD_CLOEXEC, 0));
  for (const HookInfo& hook : all_hooks()) {
    const std::string module(hook.module);
    if (!is_driver_op(hook.hook) && !groups_.contains(module)) arm_module(module);
  }
  arm_known_ops();
}

Probes::~Probes() {
  const ExpeditedRcu hurry;
  // Each removal sleeps for grace periods, during which the others can do their share of work.
  std::vector<ArmedHook*> all;
  for (Group* group : all_groups()) {
    for (auto& [hook, armed] : group->armed) all.push_back(&armed);
  }
  std::atomic<size_t> next = 0;
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t index = next++; index < all.size(); index = next++) all[index]->disarm();
    });
  }
}

std::vector<Probes::Group*> Probes::all_groups() {
  std::vector<Group*> groups;
  for (auto& [module, group] : groups_) groups.push_back(&group);
  for (Group& group : drivers_) groups.push_back(&group);
  return groups;
}

std::shared_ptr<const BpfObject> Probes::object(const std::string& module) const {
  const std::lock_guard lock(objects_mutex_);
  const auto found = objects_.find(module);
  return found == objects_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const BpfObject>> Probes::objects() const {
  const std::lock_guard lock(objects_mutex_);
  std::vector<std::shared_ptr<const BpfObject>> all;
  for (const auto& [module, object] : objects_) {
    if (object) all.push_back(object);
  }
  return all;
}

std::optional<std::string> Probes::find_symbol(const HookInfo& hook, const Modules::Found& found) {
  // Asking for one name is far quicker than reading all of the kernel's.
  const std::string usual(split(hook.symbols, " ").front());
  if (hook.module == kCoreKernel && tracefs_.can_probe({std::string(kCoreKernel), usual}))
    return usual;
  return choose_symbol(hook, modules_.functions_of(found));
}

// The table of hooks has the core's before those that depend on them.
bool Probes::is_wanted(const HookInfo& hook) const {
  return is_needed(hook, {config_.page_size, options_.light, config_.timing != 0}) &&
         ((hook.options & RT_WITHOUT_QP_EVENT) == 0 ||
          !groups_.at("ib_core").armed.contains(Hook::qp_event));
}

void Probes::arm_module(const std::string& module) {
  Group& group = groups_[module] = Group{};
  group.needless = std::none_of(all_hooks().begin(), all_hooks().end(), [&](const HookInfo& hook) {
    return hook.module == module && is_wanted(hook);
  });
  if (group.needless || is_dormant(profiles_, module)) return announce(module);
  const Modules::Found found = modules_.find(module);
  const bool built_in = found.place == Modules::Place::built_in;
  group.build_id = found.build.build_id;
  group.present = found.place != Modules::Place::absent;
  if (module == "ib_core") core_build_ = found.build;
  if (group.present) {
    Functions functions;
    for (const HookInfo& hook : all_hooks()) {
      if (hook.module != module || !is_wanted(hook)) continue;
      if (is_left_out(hook.hook)) {
        group.failures[hook.hook] = "left out by --light";
      } else if (const auto symbol = find_symbol(hook, found)) {
        functions[hook.hook] = {built_in ? std::string(kCoreKernel) : module, *symbol};
      } else {
        group.failures[hook.hook] =
            fmt::format("{} has no symbol {}", module, split(hook.symbols, " ").front());
      }
    }
    Plan plan{module, module, found.build, functions, config_};
    std::tie(group.stands_in_for, plan.config.stand_in) = stand_in_among(functions);
    pin(group, plan, plan.functions);
    arm_kprobes(group, plan);
    const std::lock_guard lock(objects_mutex_);
    objects_[module] = group.object;
  }
  announce(module);
}

std::shared_ptr<const BpfObject> Probes::load(const Plan& plan) {
  const uint32_t id = trust_.reserve_id();
  Origin origin{plan.types_of, plan.build.build_id};
  BpfObject::Source source{
      plan.object,
      with_direct_reads(bpf_image(plan.object), direct_reads_),
      [&](const auto& names) { return types_.excerpt(plan.types_of, plan.build, names); },
      plan.config,
      {}};
  source.config.origin = id;
  for (const auto& [hook, function] : plan.functions) {
    origin.symbols[index_of(hook)] = symbol_id(function);
    for (const std::string& program : programs_of(hook))
      source.probe_programs[program] = function.name;
  }
  if (!options_.io) source.probe_programs.erase(programs_of(Hook::map_mr_sg).front());
  trust_.publish(id, std::move(origin));
  return std::make_shared<BpfObject>(source, shared_);
}

ArmedHook Probes::attach(const std::shared_ptr<const BpfObject>& object, Hook hook,
                         const KernelFunction& function) {
  return {object, hook, function, symbol_id(function), tracefs_, options_.max_active};
}

void Probes::arm_kprobes(Group& group, const Plan& plan) {
  try {
    group.object = load(plan);
  } catch (const Error& error) {
    // A kernel that refuses this one will refuse them all.
    if (plan.object == kCoreKernel) throw;
    for (const auto& [hook, function] : plan.functions) group.failures[hook] = error.what();
    return;
  }
  attach_extras(*group.object);
  for (const auto& [hook, function] : plan.functions) {
    const auto [entry, exit] = programs_of(hook);
    if (group.object->refused(entry) || group.object->refused(exit)) {
      const bool typed =
          types_.describes(plan.types_of, plan.build) || plan.build.functions.empty();
      group.failures[hook] = fmt::format(
          "the kernel refuses the probe on {}; {}", function.name,
          typed ? "its BTF may lack a type" : plan.types_of + " has no BTF (see --btf)");
      continue;
    }
    try {
      group.armed.emplace(hook, attach(group.object, hook, function));
    } catch (const Error& error) {
      group.failures[hook] = error.what();
    }
  }
}

void Probes::attach_extras(const BpfObject& object) {
  for (const char* name : {"trace_module_load", "trace_module_free", "trace_tcp_resend"}) {
    const bpf_program* program = object.program(name);
    bpf_link* link = program == nullptr ? nullptr : bpf_program__attach(program);
    // A kernel without modules or without TCP lacks their tracepoints, and needs none.
    if (link != nullptr) tracepoints_.emplace_back(link, bpf_link__destroy);
  }
  for (const RecordingProfile& profile : profiles_) {
    for (const auto& [name, array] : profile.tail_calls) {
      const bpf_program* program = object.program(std::string(name));
      if (program == nullptr) continue;
      const int slot = 0;
      const int fd = bpf_program__fd(program);
      bpf_map_update_elem(object.map_fd(array), &slot, &fd, BPF_ANY);
    }
  }
}

void Probes::announce(const std::string& module) {
  const Group& group = groups_.at(module);
  for (const HookInfo& hook : all_hooks()) {
    if (hook.module != module) continue;
    Builder<event::Probe> probe;
    probe->probe = index_of(hook.hook);
    probe.set(&event::Probe::module, module);
    if (const auto armed = group.armed.find(hook.hook); armed != group.armed.end()) {
      probe->state = RT_PROBE_ARMED;
      probe->symbol = symbol_id(armed->second.function());
    } else if (const auto failure = group.failures.find(hook.hook);
               failure != group.failures.end()) {
      probe->state = RT_PROBE_UNAVAILABLE;
      probe.set(&event::Probe::reason, failure->second);
    } else {
      probe->state = group.present || group.needless ? RT_PROBE_UNNEEDED : RT_PROBE_NO_MODULE;
    }
    post_(std::move(probe));
  }
}

void Probes::module_loaded(const std::string& module, const std::string& build_id, Time when) {
  modules_.forget_symbols();
  if (too_late_to_pin_.erase(module) != 0) tell_pinning(module, "it was not loaded at the start");
  const auto group = groups_.find(module);
  if (group == groups_.end() || group->second.needless) return;
  if (group->second.present && group->second.build_id == build_id) {
    announce(module);
    return;
  }
  // Its BTF and symbols are whole only once it has finished initializing.
  const Path state = Path("/sys/module") / module / "initstate";
  for (int tries = 0; tries < 100 && read_value(state) == "coming"; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  settle_accounts(false);
  if (module == "ib_core") {
    drivers_.clear();
    tried_ops_.clear();
  }
  arm_module(module);
  if (module == "ib_core") arm_known_ops();
  for (const auto& [hook, armed] : groups_.at(module).armed) {
    post_(loss_event(RT_LOSS_UNTRUSTED, hook, 0, when));
  }
}

uint32_t Probes::symbol_id(const KernelFunction& function) {
  const auto [place, added] = symbols_.try_emplace(function, symbols_.size() + 1);
  if (added) {
    Builder<event::Symbol> symbol;
    symbol->id = place->second;
    symbol.set(&event::Symbol::name, function.name).set(&event::Symbol::module, function.module);
    post_(std::move(symbol));
  }
  return place->second;
}

void Probes::read_accounts(
    const std::function<void(HookAccount&, const HookAccount::Reading&)>& use) {
  const std::vector<Group*> groups = all_groups();
  std::map<const ArmedHook*, rt_hook_counters> before;
  for (const Group* group : groups) {
    for (const auto& [hook, armed] : group->armed) before[&armed] = armed.counters();
  }
  const ArmedHook::Profiles profiles = tracefs_.profile();
  for (Group* group : groups) {
    for (auto& [hook, armed] : group->armed)
      use(armed.account(), armed.reading(before[&armed], profiles));
  }
}

void Probes::start_accounts() {
  switches_.watch();
  last_settled_ = monotonic_now();
  read_accounts([&](HookAccount& account, const HookAccount::Reading& reading) {
    account.start(reading, last_settled_);
  });
}

void Probes::settle_accounts(bool final) {
  const Time now = monotonic_now();
  read_accounts([&](HookAccount& account, const HookAccount::Reading& reading) {
    account.settle(reading, now, final, post_);
  });
  if (switches_.may_have_been_off())
    post_(loss_event(RT_LOSS_PROBES_OFF, Hook::none, 0, last_settled_));
  last_settled_ = now;
}

}  // namespace rdmatrace
