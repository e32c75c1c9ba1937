// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Kernel stacks, as the kernel itself names their frames.
#pragma once

#include <map>
#include <vector>

#include "loader/probes/accounting.h"
#include "loader/recording_profile.h"

namespace rdmatrace {

// Before 6.10, the kernel logs a WARNING if the stack of a thread that is under a return probe is
// read while the thread is runnable, and that would fail the test being traced. Nothing but the
// version tells of it. On those kernels only threads that have lain still for a while are read.
class StackSampler {
 public:
  StackSampler(const RecordingProfiles& profiles, Post post);

  void sample(uint32_t thread, rt_occasion occasion);
  // Threads that are blocked in RDMA or storage code, and workers that are busy with it.
  void sample_blocked_workers(rt_occasion occasion);

 private:
  struct Sleep {
    std::string switches;
    Time since;
  };

  // How long we have seen the thread in its present sleep.
  Duration watch(uint32_t thread);
  std::string read_frames(uint32_t thread);

  std::vector<std::string> workqueues_;
  std::vector<std::string> frames_;
  Post post_;
  bool only_sleepers_;
  std::map<uint32_t, Sleep> sleeps_;
  Time last_short_sleep_{};
};

// The state letter of ps(1); 'X' if the thread is gone.
char thread_state(uint32_t thread);

}  // namespace rdmatrace
