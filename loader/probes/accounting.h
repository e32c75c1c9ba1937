// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "loader/probes/bpf_object.h"
#include "loader/probes/tracefs.h"

namespace rdmatrace {

// Takes an event that user space made, and gives it the present time.
using Post = std::function<void(OwnedEvent)>;

OwnedEvent loss_event(rt_loss_cause cause, Hook hook, uint64_t count, Time since);

// Compares one hook's counters with the kernel's, and reports each new loss once.
class HookAccount {
 public:
  struct Reading {
    rt_hook_counters before;  // read before the kernel's profile
    rt_hook_counters after;
    std::array<Tracefs::Profile, 2> profile;  // entry, return
  };

  HookAccount(Hook hook, uint32_t symbol) : hook_(hook), symbol_(symbol) {}

  // What happened before this reading is no part of the recording.
  void start(const Reading& reading, Time now);
  void settle(const Reading& reading, Time now, bool final, const Post& post);

 private:
  Hook hook_;
  uint32_t symbol_;
  Time since_{};
  rt_hook_counters first_{};
  rt_hook_counters last_{};
  std::array<int64_t, 2> unrun_{};
  std::array<int64_t, 2> last_unrun_{};
  std::array<uint64_t, 2> missed_{};
};

}  // namespace rdmatrace
