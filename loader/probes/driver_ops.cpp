// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The part of Probes that finds and arms the drivers' ops.
#include <algorithm>

#include "loader/kernel/adapters.h"
#include "loader/probes/probes.h"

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

}  // namespace

// The op that one of these functions stands in for, and how far it lies from that.
std::pair<std::string_view, int32_t> Probes::stand_in_among(const Functions& functions) {
  for (const RecordingProfile& profile : profiles_) {
    for (const auto& [op, hook] : profile.stand_ins) {
      if (options_.io || !functions.contains(hook)) continue;
      if (const auto distance = modules_.distance(functions.at(hook), std::string(op)))
        return {op, static_cast<int32_t>(*distance)};
    }
  }
  return {};
}

// The function's name is empty if there is nothing to probe.
Probes::Op Probes::op_for(const KernelFunction& function) {
  for (const RecordingProfile& profile : profiles_) {
    if (const auto other = profile.stand_ins.find(function.name);
        other != profile.stand_ins.end()) {
      const Group& group = groups_.at(std::string(profile.module));
      if (group.stands_in_for == function.name && group.armed.contains(other->second))
        return {function, 0, other->second};
    }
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
  Plan plan{"driver", "ib_core", core_build_, {}, config_};
  for (const auto& [hook, op] : ops) {
    if (op.function.name.empty() || is_left_out(hook) || tried_ops_.contains({hook, op})) continue;
    if (op.stand_in != Hook::none) {
      tried_ops_[{hook, op}] = true;
      continue;
    }
    plan.functions[hook] = op.function;
    if (hook == Hook::op_post_send) plan.config.post_stubs[RT_SIDE_SEND] = op.stub;
    if (hook == Hook::op_post_recv) plan.config.post_stubs[RT_SIDE_RECV] = op.stub;
  }
  const Functions fresh = plan.functions;
  if (fresh.empty()) return;
  Group& group = drivers_.emplace_back();
  pin_ops(group, plan);
  if (!plan.functions.empty()) arm_kprobes(group, plan);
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
  const std::map<Hook, ArmedHook>& core = groups_.at("ib_core").armed;
  if (const auto pool = core.find(Hook::mr_pool_get); pool != core.end() && device.max_sgl_rd != 0)
    ops[Hook::op_rw_ctx_init] = {{pool->second.function().module, "rdma_rw_ctx_init"}};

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
    described->stand_in = index_of(op.stand_in);
    described->armed = tried != tried_ops_.end() && tried->second ? 1 : 0;
    described->late = late && tried != tried_ops_.end() && !known.contains(hook) ? 1 : 0;
    post_(std::move(described));
  }
}

}  // namespace rdmatrace
