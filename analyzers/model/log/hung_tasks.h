// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/model.h"

namespace rdmatrace {

// What the kernel's own watchdog says of a task that has slept for long.
struct HungTask {
  LogLine line;
  Stack stack;
  uint32_t call = 0;  // the innermost traced one that was open on its thread

  // A verb, where there is one: its callers only wait for it, and the rest is its driver's. Empty
  // if its stack does not lead into RDMA.
  std::string rdma_function() const;
  bool has_returned(const Feed& feed) const;
};

class HungTasks {
 public:
  explicit HungTasks(Model& model);
  HungTasks(const HungTasks&) = delete;
  HungTasks& operator=(const HungTasks&) = delete;

  const std::deque<HungTask>& all() const { return tasks_; }

 private:
  void start(const Feed& feed, const LogLine& line);
  void go_on(const LogLine& line);

  std::deque<HungTask> tasks_;
  bool reading_ = false;
  unsigned traces_ = 0;
};

}  // namespace rdmatrace
