// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/operations.h"

#include <algorithm>
#include <utility>

#include "analyzers/model/model.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using OperationKind = Operation::Kind;

std::string_view phase_of(Hook hook) { return step_of(hook).phase; }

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
  if (step.phase == "drain") return step.operation->kind == OperationKind::target_release;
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

Duration Operation::phase(std::string_view wanted) const {
  for (const auto& [known, time] : phases) {
    if (known == wanted) return time;
  }
  return {};
}

void Operation::belongs_to(const SessionPtr& owner) {
  session = owner;
  subject = owner->name;
  peer_id = owner->peer_id;
  queues = owner->channels;
}

void Operation::start_reconnecting(Time now) {
  if (reconnecting_since) return;
  end_freeing(*this, now);
  reconnecting_since = now;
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

Operations::Operations(Model& model) : model_(model) {
  Feed& feed = model.feed;
  for (const Protocol* protocol : all_protocols()) {
    for (const OperationRoot& root : protocol->operations) {
      feed.on_entry({root.hook},
                    [this, protocol, &root](Call& call) { begin(call, *protocol, root); });
      feed.on_return({root.hook}, [this](Call& call) { finish(call); });
    }
  }
  const std::vector<Hook> steps = hooks_where([](Hook hook) { return !phase_of(hook).empty(); });
  feed.on_entry(steps, [this](Call& call) { enter_step(call); });
  feed.on_return(steps, [this](Call& call) { leave_step(call); });
  // One op may wrap another; the outer one is the device's.
  feed.on_return(hooks_where(is_driver_op), [](Call& call) {
    if (call.parent == nullptr || is_driver_op(call.parent->hook) || is_drain_op(call.hook)) return;
    call.parent->in_driver += call.duration() - call.in_steps;
    call.parent->driver_function = call.header().function;
  });
  feed.on_entry(hooks_that_are(Step::removes_service),
                [this](Call& call) { last_removal_ = call.begin; });
  model.firmware.answered.listen([](const Firmware::Answer& answer) {
    // The connection manager's worker sets a queue up while the operation's own thread waits.
    const Call& call = answer.call;
    OperationPtr operation = call.operation;
    if (!operation && call.connection && !call.connection->established)
      operation = call.connection->attempt.lock();
    if (!operation || operation->end) return;
    CommandCost& cost =
        (operation->reconnecting_since ? operation->reconnect_commands
                                       : operation->teardown_commands)[answer.command];
    cost = {cost.calls + 1, cost.total + answer.time, cost.waited + answer.waited};
  });
  model.sessions.timed_out.listen([](const Timeout& timeout) {
    const SessionPtr& session = timeout.channel.session;
    if (const OperationPtr operation = session ? session->operation.lock() : nullptr)
      operation->command_timed_out = true;
  });
}

OperationPtr Operations::start(const Call& call) {
  auto operation = std::make_shared<Operation>();
  operation->serial = model_.objects.next_serial();
  operation->begin = operation->objects_born = call.begin;
  return operation;
}

void Operations::begin(Call& call, const Protocol& protocol, const OperationRoot& root) {
  const OperationPtr operation = start(call);
  operation->kind = root.kind;
  operation->protocol = &protocol;
  operation->name = root.name;
  operation->noun = root.noun;
  if (!protocol.describe_operation(model_, call, *operation)) return;
  call.operation = operation;
  if (root.kind == OperationKind::connect || root.kind == OperationKind::reconnect)
    operation->start_reconnecting(call.begin);
  if (const SessionPtr& session = operation->session) {
    operation->objects_born = session->born;
    session->operation = operation;
    // It began when it was asked for, and then waited for a worker.
    if (root.kind != OperationKind::reconnect)
      operation->begin = std::exchange(session->asked, {}).value_or(call.begin);
  }
}

void Operations::enter_step(Call& call) {
  if (!call.operation) {
    if (!is_rdma_step(call.hook)) return;
    call.operation = start(call);
    call.operation->kind = OperationKind::qp_teardown;
    call.operation->queues = 1;
    const auto* modify = call.args<event::ModifyQp>();
    call.operation->brings_qp_up =
        modify != nullptr && ((modify->mask & kernel::kAttrState) == 0 ||
                              (modify->state != kernel::kErr && modify->state != kernel::kReset));
    call.operation->qp = call.qp;
    call.operation->subject = call.qp ? "QP " + std::to_string(call.qp->qp_num) : "an RDMA object";
  }
  Operation& operation = *call.operation;
  if (call.qp) {
    operation.device = call.qp->device;
    operation.objects_born = std::min(operation.objects_born, origin_of(*call.qp));
  }
  if (operation.reconnecting_since) return;
  if (call.hook == Hook::cm_disconnect && !operation.farewell)
    operation.last_disconnect = call.begin;
  end_freeing(operation, call.begin);
  const Call* outer = enclosing_step(call);
  if (outer == nullptr && operation.phases.empty() && operation.session) {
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
  if (operation.kind == OperationKind::qp_teardown) finish(call);
}

OperationPtr Operations::begin_login(const SessionPtr& session, const ConnectionPtr& connection,
                                     Time since) {
  auto login = std::make_shared<Operation>();
  login->serial = model_.objects.next_serial();
  login->kind = session->last_live ? OperationKind::reconnect : OperationKind::connect;
  login->name = login->noun = session->last_live ? "reconnect" : "connect";
  login->protocol = session->protocol;
  login->belongs_to(session);
  login->begin = since;
  login->objects_born = std::min(session->born, since);
  login->last_connection = connection;
  login->start_reconnecting(since);
  return login;
}

void Operations::end_login(const OperationPtr& login, int result) {
  finish(login, model_.feed.now(), result);
}

void Operations::finish(Call& call) {
  if (is_root(call)) finish(call.operation, call.end, call.result);
}

void Operations::finish(const OperationPtr& finished, Time end, int result) {
  Operation& operation = *finished;
  operation.end = end;
  operation.result = result;
  end_freeing(operation, end);
  if (operation.reconnecting_since)
    add_phase(operation, "reconnect", end - *operation.reconnecting_since);
  if (operation.session) {
    if (operation.session->operation.lock() == finished) operation.session->operation.reset();
    operation.live_after = model_.objects.live_counts();
  }
  for (const auto& handler : handlers_) handler(finished);
}

}  // namespace rdmatrace
