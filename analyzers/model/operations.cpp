// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/operations.h"

#include <algorithm>
#include <utility>

#include "analyzers/model/test_runs.h"

namespace rdmatrace {
namespace {

using OperationKind = Operation::Kind;

constexpr std::array<std::pair<Hook, OperationKind>, 8> kRoots{{
    {Hook::nvme_create, OperationKind::connect},
    {Hook::nvme_reset, OperationKind::reset},
    {Hook::nvme_delete, OperationKind::disconnect},
    {Hook::nvme_recover, OperationKind::error_recovery},
    {Hook::nvme_reconnect, OperationKind::reconnect},
    {Hook::srp_reconnect, OperationKind::srp_reconnect},
    {Hook::srp_remove, OperationKind::srp_removal},
    {Hook::nvmet_release_queue, OperationKind::target_release},
}};

// The phase that a call's time belongs to. These names are keys in the JSON report.
std::string_view phase_of(Hook hook) {
  switch (hook) {
    case Hook::cm_disconnect:
    case Hook::cm_destroy_id: return "disconnect";
    case Hook::modify_qp: return "modify";
    case Hook::drain_qp:
    case Hook::drain_sq:
    case Hook::drain_rq: return "drain";
    case Hook::mr_pool_destroy:
    case Hook::dereg_mr: return "mr_pool";
    case Hook::destroy_qp: return "qp_destroy";
    case Hook::free_cq: return "cq_destroy";
    case Hook::nvme_stop:
    case Hook::nvme_stop_keep_alive: return "stop";
    case Hook::nvme_quiesce_io:
    case Hook::nvme_quiesce_admin:
    case Hook::nvme_sync_io: return "quiesce";
    case Hook::nvme_cancel_io:
    case Hook::nvme_cancel_admin: return "cancel";
    case Hook::nvme_remove_namespaces:
    case Hook::srp_remove_host:
    case Hook::scsi_remove_host: return "remove_disks";
    case Hook::nvme_remove_io_tags:
    case Hook::nvme_remove_admin_tags:
    case Hook::nvmet_free_buffers:
    case Hook::srp_free_channel: return "free_queues";
    case Hook::nvme_property_set: return "property_set";
    case Hook::nvme_disable:
    case Hook::nvme_shutdown: return "disable";
    case Hook::scsi_release_host:
    case Hook::nvme_uninit: return "unregister";
    case Hook::nvmet_wait_io: return "backing_device";
    case Hook::srp_resolve:
    case Hook::srp_create_channel:
    case Hook::srp_login: return "reconnect";
    default: return "";
  }
}

std::vector<Hook> hooks_where(bool (*wanted)(Hook)) {
  std::vector<Hook> hooks = every_hook();
  std::erase_if(hooks, [&](Hook hook) { return !wanted(hook); });
  return hooks;
}

void add_phase(Operation& operation, std::string_view name, Duration time) {
  const auto known = std::find_if(operation.phases.begin(), operation.phases.end(),
                                  [&](const auto& phase) { return phase.first == name; });
  if (known == operation.phases.end()) {
    operation.phases.emplace_back(name, time);
  } else {
    known->second += time;
  }
}

// After each of these, the consumer goes on to free the queue's own buffers and references.
bool leads_to_freeing(const Call& step) {
  return step.hook == Hook::cm_destroy_id || step.phase == "cancel" || step.phase == "mr_pool" ||
         step.phase == "qp_destroy" || step.phase == "cq_destroy" || step.phase == "free_queues";
}

void end_freeing(Operation& operation, Time now) {
  if (const auto since = std::exchange(operation.freeing_since, {}))
    add_phase(operation, "free_queues", now - *since);
}

Call* enclosing_step(const Call& call) {
  Call* step = call.parent;
  while (step != nullptr && phase_of(step->hook).empty()) step = step->parent;
  return step;
}

bool is_root(const Call& call) {
  return call.operation && (call.parent == nullptr || call.parent->operation != call.operation);
}

}  // namespace

Duration Operation::phase(std::string_view name) const {
  for (const auto& [known, time] : phases) {
    if (known == name) return time;
  }
  return {};
}

std::string_view kind_name(Operation::Kind kind) {
  constexpr std::array<std::string_view, 9> kNames{
      "connect",       "reset",       "disconnect",     "error_recovery", "reconnect",
      "srp_reconnect", "srp_removal", "target_release", "qp_teardown"};
  return kNames.at(static_cast<size_t>(kind));
}

bool is_rdma_step(Hook hook) {
  static const auto steps = [] {
    std::array<bool, kHookCount> table{};
    for (const HookInfo& info : all_hooks()) {
      table.at(index_of(info.hook)) =
          !phase_of(info.hook).empty() && (info.module == "ib_core" || info.module == "rdma_cm");
    }
    return table;
  }();
  return steps.at(index_of(hook));
}

Operations::Operations(Feed& feed, Objects& objects) : feed_(feed), objects_(objects) {
  for (const auto& [hook, kind] : kRoots) {
    feed.on_entry({hook}, [this, kind = kind](Call& call) { begin(call, kind); });
    feed.on_return({hook}, [this](Call& call) { finish(call); });
  }
  const std::vector<Hook> steps = hooks_where([](Hook hook) { return !phase_of(hook).empty(); });
  feed.on_entry(steps, [this](Call& call) { enter_step(call); });
  feed.on_return(steps, [this](Call& call) { leave_step(call); });
  // One op may wrap another; the outer one is the device's.
  feed.on_return(hooks_where(is_driver_op), [](Call& call) {
    if (call.parent == nullptr || is_driver_op(call.parent->hook)) return;
    call.parent->in_driver += call.duration() - call.in_steps;
    call.parent->driver_function = call.header().function;
  });
  feed.on_entry({Hook::nvmet_remove_port, Hook::device_remove},
                [this](Call& call) { last_removal_ = call.begin; });
  follow_nvme();
}

void Operations::begin(Call& call, Operation::Kind kind) {
  const ControllerPtr controller = objects_.controller(call.object());
  // nvme's core also deletes the controllers of other transports.
  if (kind == OperationKind::disconnect && !controller) return;
  auto operation = call.operation = std::make_shared<Operation>();
  operation->kind = kind;
  operation->serial = objects_.next_serial();
  operation->begin = operation->objects_born = call.begin;
  if (kind == OperationKind::connect || kind == OperationKind::reconnect) {
    operation->reconnecting_since = call.begin;
  }
  if (const auto* target = call.args<event::SrpTarget>()) {
    operation->subject = "SCSI host" + std::to_string(target->scsi_host);
    operation->queues = target->channels;
  } else if (const auto* queue = call.args<event::NvmetQueue>()) {
    operation->subject = "target queue " + std::to_string(queue->qid);
    operation->cntlid = queue->cntlid;
    operation->queues = 1;
    operation->qp = call.qp;
  } else if (kind == OperationKind::qp_teardown) {
    operation->queues = 1;
    operation->qp = call.qp;
    operation->subject = call.qp ? "QP " + std::to_string(call.qp->qp_num) : "an RDMA object";
  } else if (controller) {
    operation->controller = controller;
    operation->objects_born = controller->born;
    operation->subject = controller->name;
    operation->cntlid = controller->facts.cntlid;
    operation->queues = controller->facts.io_queues;
    controller->operation = operation;
    // It began when the state was changed, and then waited for a worker.
    if (kind != OperationKind::reconnect)
      operation->begin = std::exchange(controller->asked, {}).value_or(call.begin);
  }
}

void Operations::enter_step(Call& call) {
  if (!call.operation) {
    if (!is_rdma_step(call.hook)) return;
    begin(call, OperationKind::qp_teardown);
  }
  Operation& operation = *call.operation;
  if (call.qp) {
    operation.device = call.qp->device;
    operation.objects_born = std::min(operation.objects_born, origin_of(*call.qp));
  }
  if (operation.reconnecting_since) return;
  end_freeing(operation, call.begin);
  const Call* outer = enclosing_step(call);
  if (outer == nullptr && operation.phases.empty() && operation.controller) {
    add_phase(operation, "queued", call.begin - operation.begin);
  }
  // An RDMA call's phase covers all that it calls.
  if (outer == nullptr || !is_rdma_step(outer->hook)) call.phase = phase_of(call.hook);
}

void Operations::leave_step(Call& call) {
  if (!call.operation) return;
  Operation& operation = *call.operation;
  Call* outer = enclosing_step(call);
  for (Call* up = call.parent; outer != nullptr && up != outer->parent; up = up->parent) {
    up->in_steps += call.duration();
  }
  if (!call.phase.empty()) {
    add_phase(operation, call.phase, call.duration() - call.in_phases);
    if (outer != nullptr) outer->in_phases += call.duration();
    if (outer == nullptr && !is_root(call) && leads_to_freeing(call))
      operation.freeing_since = call.end;
    if (is_rdma_step(call.hook) && (call.qp || call.connection)) {
      const ConnectionPtr& connection =
          call.qp && call.qp->connection ? call.qp->connection : call.connection;
      operation.per_queue[connection ? connection->identity() : call.qp->address] +=
          call.duration();
    }
  }
  if (!operation.reconnecting_since || is_rdma_step(call.hook)) {
    Cost& cost = operation.costs[call.hook];
    cost.hook = call.hook;
    cost.function = call.header().function;
    if (call.driver_function != 0) cost.driver_function = call.driver_function;
    ++cost.calls;
    cost.total += call.duration() - call.in_steps;
    cost.in_driver += call.in_driver;
    cost.longest = std::max(cost.longest, call.duration());
  }
  const auto* property = call.args<event::PropertySet>();
  if (property != nullptr && !operation.reconnecting_since) {
    operation.disable = {call.begin, call.duration(), property->offset, call.result};
  }
  if (operation.kind == OperationKind::qp_teardown) finish(call);
}

void Operations::finish(Call& call) {
  if (!is_root(call)) return;
  Operation& operation = *call.operation;
  operation.end = call.end;
  operation.result = call.result;
  end_freeing(operation, call.end);
  if (operation.reconnecting_since) {
    add_phase(operation, "reconnect", call.end - *operation.reconnecting_since);
  }
  if (operation.controller) {
    if (operation.controller->operation.lock() == call.operation)
      operation.controller->operation.reset();
    operation.live_after = objects_.live_counts();
  }
  for (const auto& handler : handlers_) handler(call.operation);
}

void Operations::follow_nvme() {
  feed_.on_entry({Hook::nvme_state}, [](Call& call) {
    const auto* args = call.args<event::CtrlState>();
    if (call.operation && !call.operation->reconnecting_since && args != nullptr &&
        args->to == kernel::kConnecting) {
      end_freeing(*call.operation, call.begin);
      call.operation->reconnecting_since = call.begin;
    }
  });
  // A new controller is first seen when it allocates its admin queue.
  feed_.on_entry({Hook::nvme_alloc_queue}, [this](Call& call) {
    const ControllerPtr controller = objects_.controller(call.object());
    if (!controller || !call.operation || call.operation->kind != OperationKind::connect) return;
    call.operation->controller = controller;
    call.operation->subject = controller->name;
    call.operation->queues = controller->facts.io_queues;
    controller->operation = call.operation;
  });
  feed_.on<event::CommandTimeout>([this](const event::CommandTimeout& e) {
    const ControllerPtr controller = objects_.controller(e.ctrl);
    if (const OperationPtr operation = controller ? controller->operation.lock() : nullptr) {
      operation->command_timed_out = true;
    }
  });
}

}  // namespace rdmatrace
