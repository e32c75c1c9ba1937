// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>

#include "analyzers/model/objects.h"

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

using Phases = std::vector<std::pair<std::string_view, Duration>>;

// A reset, disconnect or the like: all that one thread does for it, from the request to its end.
struct Operation {
  enum class Kind {
    connect,
    reset,
    disconnect,
    error_recovery,
    reconnect,
    srp_reconnect,
    srp_removal,
    target_release,
    qp_teardown,  // a call that is part of none of the others
  };
  struct PropertySet {
    Time begin;
    Duration duration;
    uint32_t offset;
    int result;
  };

  Kind kind = Kind::connect;
  uint64_t serial = 0;
  std::string subject;
  ControllerPtr controller;
  uint32_t cntlid = 0;  // the target's name for the controller at the start
  QpPtr qp;             // of a target release or a lone call
  DevicePtr device;
  Time begin{};
  std::optional<Time> end;
  Time objects_born{};
  uint32_t queues = 0;
  int result = 0;
  Phases phases;  // in the order of their first appearance
  std::map<Hook, Cost> costs;
  std::map<uint64_t, Duration> per_queue;  // teardown time by connection or QP
  std::optional<Time> freeing_since;
  std::optional<Time> reconnecting_since;
  std::optional<PropertySet> disable;
  bool command_timed_out = false;
  bool connect_failed = false;
  ConnectionPtr last_connection;  // that it has tried to set up
  std::vector<StackPtr> stacks;
  LiveCounts live_after;

  Duration duration() const { return end.value_or(begin) - begin; }
  Duration phase(std::string_view name) const;
};
using OperationPtr = std::shared_ptr<Operation>;

std::string_view kind_name(Operation::Kind kind);
// The calls that take a QP or its MRs down, as opposed to the block layer's and nvme's own steps.
bool is_rdma_step(Hook hook);

class Operations {
 public:
  Operations(Feed& feed, Objects& objects);

  void on_end(std::function<void(const OperationPtr&)> handler) {
    handlers_.push_back(std::move(handler));
  }
  // Whether somebody has removed a target port or a device between then and now.
  bool removal_since(Time time) const { return last_removal_ >= time; }

 private:
  void begin(Call& call, Operation::Kind kind);
  void enter_step(Call& call);
  void leave_step(Call& call);
  void finish(Call& call);
  void follow_nvme();

  Feed& feed_;
  Objects& objects_;
  std::vector<std::function<void(const OperationPtr&)>> handlers_;
  std::optional<Time> last_removal_;
};

}  // namespace rdmatrace
