// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/sessions.h"

namespace rdmatrace {

// Who used RDMA while the recording ran. A check is clean only if it could see all of them.
class Activity {
 public:
  struct Use {
    uint64_t qps = 0;
    uint64_t live_qps = 0;
    Time last_qp_death{};
    bool connected_without_cm = false;
  };

  Activity(Feed& feed, Objects& objects, Sessions& sessions);

  // Without the core's management QPs and a driver's own. Past a limit, processes have no pid.
  const std::map<Owner, Use>& consumers() const { return consumers_; }
  const std::set<std::string>& sessions() const { return sessions_; }
  void note_session(const std::string& name);

  // Of the kernel's QPs: those of processes are out of sight. Sends count if they are signaled.
  uint64_t sends() const { return sends_; }
  uint64_t receives() const { return receives_; }

  static constexpr uint32_t kManyProcesses = UINT32_MAX;

 private:
  // Null for a QP that only serves its device.
  Use* use_of(const Qp& qp);
  Use& use_of(const Owner& owner);
  void count(const Qp& qp, const event::QpCounts& counts);

  std::map<Owner, Use> consumers_;
  std::set<std::string> sessions_;
  std::unordered_map<Address, std::pair<uint64_t, uint64_t>> counted_;  // by QP
  uint64_t sends_ = 0;
  uint64_t receives_ = 0;
};

}  // namespace rdmatrace
