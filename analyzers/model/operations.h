// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>

#include "analyzers/model/sessions.h"

namespace rdmatrace {

// All calls of one function within an operation, without the nested calls that have a cost too.
struct Cost {
  Hook hook = Hook::none;
  uint32_t function = 0;
  uint32_t driver_function = 0;
  uint64_t calls = 0;
  Duration total{};
  Duration in_driver{};
  Duration longest{};  // nested calls included
};

// All commands of one sort to the firmware.
struct CommandCost {
  uint64_t calls = 0;
  Duration total{};
  Duration waited{};  // until the adapter had them
};
using CommandCosts = std::map<uint32_t, CommandCost>;

using Phases = std::vector<std::pair<std::string_view, Duration>>;

// A reset, disconnect or the like: all that one thread does for it, from the request to its end.
struct Operation {
  enum class Kind {
    connect,
    reset,
    disconnect,
    error_recovery,
    reconnect,
    rebuild,  // a teardown and a reconnect in one, which nobody asked for
    target_release,
    qp_teardown,  // a call that is part of none of the others
  };
  // The command that tells the target of the teardown.
  struct Farewell {
    std::string_view name;
    std::string argument;
    Time begin;
    int result;
  };

  Kind kind = Kind::connect;
  const Protocol* protocol = nullptr;  // null for a lone call
  std::string_view name = "qp_teardown";
  std::string_view noun = "teardown";
  uint64_t serial = 0;
  std::string subject;
  SessionPtr session;
  uint32_t peer_id = 0;  // the session's, at the start
  QpPtr qp;              // of a target release or a lone call
  DevicePtr device;
  Time begin{};
  std::optional<Time> end;
  Time objects_born{};
  uint32_t queues = 0;
  int result = 0;
  Phases phases;  // in the order of their first appearance
  std::map<Hook, Cost> costs;
  CommandCosts teardown_commands;
  CommandCosts reconnect_commands;
  std::optional<Time> last_disconnect;     // before the farewell
  bool brings_qp_up = false;               // a lone modify that is no teardown
  std::map<uint64_t, Duration> per_queue;  // teardown time by connection or QP
  std::optional<Time> freeing_since;
  std::optional<Time> reconnecting_since;
  std::optional<Farewell> farewell;
  bool command_timed_out = false;
  bool connect_failed = false;
  ConnectionPtr last_connection;  // that it has tried to set up
  std::vector<StackPtr> stacks;
  LiveCounts live_after;

  Duration duration() const { return end.value_or(begin) - begin; }
  Duration phase(std::string_view wanted) const;
  void belongs_to(const SessionPtr& owner);
  // The teardown is over, and the channels are set up again.
  void start_reconnecting(Time now);
};
using OperationPtr = std::shared_ptr<Operation>;

// The calls that take a QP or its MRs down, as opposed to the block layer's and a protocol's own
// steps.
bool is_rdma_step(Hook hook);
// A driver's own drain only waits for the CQ's handler, as the core's does.
constexpr bool is_drain_op(Hook hook) {
  return hook == Hook::op_drain_sq || hook == Hook::op_drain_rq;
}

struct Model;
struct OperationRoot;

class Operations {
 public:
  // It uses only the parts of the model that are declared before it.
  explicit Operations(Model& model);

  void on_end(std::function<void(const OperationPtr&)> handler) {
    handlers_.push_back(std::move(handler));
  }
  // For one that is made of several calls, of any thread. Its protocol tells when it is over.
  OperationPtr begin_login(const SessionPtr& session, const ConnectionPtr& connection, Time since);
  void end_login(const OperationPtr& login, int result);
  // Whether somebody has removed a target port or a device between then and now.
  bool removal_since(Time time) const { return last_removal_ >= time; }
  std::optional<Time> last_removal() const { return last_removal_; }

 private:
  OperationPtr start(const Call& call);
  void begin(Call& call, const Protocol& protocol, const OperationRoot& root);
  void enter_step(Call& call);
  void leave_step(Call& call);
  void finish(Call& call);
  void finish(const OperationPtr& finished, Time end, int result);

  Model& model_;
  std::vector<std::function<void(const OperationPtr&)>> handlers_;
  std::optional<Time> last_removal_;
};

}  // namespace rdmatrace
