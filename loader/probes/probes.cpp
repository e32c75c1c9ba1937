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

#include "base/error.h"
#include "base/strings.h"
#include "loader/kernel/adapters.h"

namespace rdmatrace {
namespace {

struct DriverOp {
  Hook hook;
  rt_u64 event::Device::*address;
};

constexpr std::array<DriverOp, 11> kDriverOps{{
    {Hook::op_modify_qp, &event::Device::modify_qp},
    {Hook::op_destroy_qp, &event::Device::destroy_qp},
    {Hook::op_drain_sq, &event::Device::drain_sq},
    {Hook::op_drain_rq, &event::Device::drain_rq},
    {Hook::op_dereg_mr, &event::Device::dereg_mr},
    {Hook::op_reg_user_mr, &event::Device::reg_user_mr},
    {Hook::op_rereg_user_mr, &event::Device::rereg_user_mr},
    {Hook::op_post_send, &event::Device::post_send},
    {Hook::op_post_recv, &event::Device::post_recv},
    {Hook::op_poll_cq, &event::Device::poll_cq},
    {Hook::op_post_srq_recv, &event::Device::post_srq_recv},
}};

std::string kernel_release() {
  utsname name{};
  uname(&name);
  return name.release;
}

std::string program_name(std::string_view phase, Hook hook) {
  return fmt::format("{}_{}", phase, hook_info(hook).name);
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
      config_{0,
              static_cast<uint32_t>(system_page_size()),
              static_cast<uint32_t>(options.io),
              rings.io_count(),
              static_cast<uint32_t>(libbpf_num_possible_cpus()),
              {}} {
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
  std::vector<Armed*> all;
  for (Group* group : all_groups()) {
    for (auto& [hook, armed] : group->armed) all.push_back(&armed);
  }
  std::atomic<size_t> next = 0;
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t index = next++; index < all.size(); index = next++) {
        all[index]->entry.reset();
        all[index]->exit.reset();
      }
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
  return is_needed(hook, config_.page_size) &&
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
      if (const auto symbol = find_symbol(hook, found)) {
        functions[hook.hook] = {built_in ? std::string(kCoreKernel) : module, *symbol};
      } else {
        group.failures[hook.hook] =
            fmt::format("{} has no symbol {}", module, split(hook.symbols, " ").front());
      }
    }
    load(group, module, module, found.build, functions, config_);
    const std::lock_guard lock(objects_mutex_);
    objects_[module] = group.object;
  }
  announce(module);
}

void Probes::load(Group& group, const std::string& object, const std::string& types_of,
                  const ModuleBuild& build, const Functions& functions, rt_config config) {
  const uint32_t id = trust_.reserve_id();
  Origin origin{types_of, build.build_id};
  BpfObject::Source source{
      object,
      [&](const auto& names) { return types_.excerpt(types_of, build, names); },
      config,
      {}};
  source.config.origin = id;
  group.missing_types = types_.describes(types_of, build) || build.functions.empty()
                            ? "its BTF may lack a type"
                            : types_of + " has no BTF (see --btf)";
  for (const auto& [hook, function] : functions) {
    origin.symbols[index_of(hook)] = symbol_id(function);
    source.probe_programs.insert({program_name("enter", hook), program_name("leave", hook)});
  }
  trust_.publish(id, std::move(origin));
  try {
    group.object = std::make_shared<BpfObject>(source, shared_);
  } catch (const Error& error) {
    // A kernel that refuses this one will refuse them all.
    if (object == kCoreKernel) throw;
    for (const auto& [hook, function] : functions) group.failures[hook] = error.what();
    return;
  }
  attach_extras(*group.object);
  for (const auto& [hook, function] : functions) attach(group, hook, function);
}

void Probes::attach(Group& group, Hook hook, const KernelFunction& function) {
  const BpfObject& object = *group.object;
  const std::string entry = program_name("enter", hook);
  const std::string exit = program_name("leave", hook);
  if (object.refused(entry) || object.refused(exit)) {
    group.failures[hook] =
        fmt::format("the kernel refuses the probe on {}; {}", function.name, group.missing_types);
    return;
  }
  try {
    Armed armed{function, nullptr, nullptr, HookAccount(hook, symbol_id(function))};
    // The return first, so that no entry is ever seen without it.
    if (bpf_program* program = object.program(exit)) {
      armed.exit = std::make_unique<Kprobe>(tracefs_, function, options_.max_active, program);
    }
    armed.entry = std::make_unique<Kprobe>(tracefs_, function, 0, object.program(entry));
    group.armed.emplace(hook, std::move(armed));
  } catch (const Error& error) {
    group.failures[hook] = error.what();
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
      probe->symbol = symbol_id(armed->second.function);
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

// The function's name is empty if there is nothing to probe.
Probes::Op Probes::op_for(const KernelFunction& function) {
  for (const RecordingProfile& profile : profiles_) {
    const auto stub = profile.stubs.find(function.name);
    if (stub == profile.stubs.end()) continue;
    const KernelFunction real{function.module, std::string(stub->second)};
    const std::optional<int64_t> distance = modules_.distance(real, function.name);
    return distance ? Op{real, static_cast<int32_t>(*distance)} : Op{};
  }
  return {function};
}

void Probes::arm_known_ops() {
  if (!groups_.at("ib_core").present) return;
  for (const RecordingProfile& profile : profiles_) {
    if (profile.known_ops.empty() || is_dormant(profiles_, profile.module)) continue;
    const Modules::Found found = modules_.find(std::string(profile.module));
    const std::string home(found.place == Modules::Place::built_in ? kCoreKernel : profile.module);
    const std::vector<std::string_view> names = modules_.functions_of(found);
    Ops ops;
    for (const auto& [hook, name] : profile.known_ops) {
      if (std::find(names.begin(), names.end(), name) != names.end())
        ops[hook] = op_for({home, std::string(name)});
    }
    arm_ops(ops);
  }
}

// One that the kernel has refused is not tried again: it would complain in its log each time.
void Probes::arm_ops(const Ops& ops) {
  Functions fresh;
  rt_config config = config_;
  for (const auto& [hook, op] : ops) {
    if (op.function.name.empty() || tried_ops_.contains({hook, op})) continue;
    fresh[hook] = op.function;
    if (hook == Hook::op_post_send) config.post_stubs[RT_SIDE_SEND] = op.stub;
    if (hook == Hook::op_post_recv) config.post_stubs[RT_SIDE_RECV] = op.stub;
  }
  if (fresh.empty()) return;
  Group& group = drivers_.emplace_back();
  load(group, "driver", "ib_core", core_build_, fresh, config);
  for (const auto& [hook, function] : fresh)
    tried_ops_[{hook, ops.at(hook)}] = group.armed.contains(hook);
}

void Probes::arm_driver(const event::Device& device, bool late) {
  Ops ops;
  for (const DriverOp& op : kDriverOps) {
    if (device.*op.address == 0) continue;
    // Empty if kernel.kptr_restrict hides addresses, or if the driver has gone again.
    ops[op.hook] = op_for(modules_.function_at(device.*op.address).value_or(KernelFunction{}));
  }
  const std::map<Hook, Armed>& core = groups_.at("ib_core").armed;
  if (const auto pool = core.find(Hook::mr_pool_get); pool != core.end() && device.max_sgl_rd != 0)
    ops[Hook::op_rw_ctx_init] = {{pool->second.function.module, "rdma_rw_ctx_init"}};

  std::set<Hook> known;
  for (const auto& [hook, op] : ops) {
    if (tried_ops_.contains({hook, op})) known.insert(hook);
  }
  arm_ops(ops);
  for (const auto& [hook, op] : ops) {
    const auto tried = tried_ops_.find({hook, op});
    Builder<event::DriverOp> described;
    described->device = device.device;
    described->probe = index_of(hook);
    described->symbol = op.function.name.empty() ? 0 : symbol_id(op.function);
    described->armed = tried != tried_ops_.end() && tried->second ? 1 : 0;
    described->late = late && tried != tried_ops_.end() && !known.contains(hook) ? 1 : 0;
    post_(std::move(described));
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
  std::map<const Armed*, rt_hook_counters> before;
  for (const Group* group : groups) {
    for (const auto& [hook, armed] : group->armed) before[&armed] = group->object->counters(hook);
  }
  auto profile = tracefs_.profile();
  for (Group* group : groups) {
    for (auto& [hook, armed] : group->armed) {
      use(armed.account, {before[&armed],
                          group->object->counters(hook),
                          {profile[armed.entry->name()],
                           armed.exit ? profile[armed.exit->name()] : Tracefs::Profile{}}});
    }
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
