// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <deque>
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

// Finds the hits for which the kernel ran no program, since another was running on that CPU. Not
// every kernel counts those, so they are the kernel's hits less our runs. The two cannot be read at
// the same moment, and each reading therefore gives only bounds.
class SkipCounter {
 public:
  struct Bounds {
    int64_t least;
    int64_t most;
  };
  struct Skips {
    uint64_t count;
    Time since;  // none of them is older
  };

  void start(Bounds skipped, Time now);
  // Those that have become certain with this reading.
  Skips settle(Bounds skipped, Time now);

 private:
  struct Ceiling {
    Time time;
    int64_t most;
  };

  int64_t reported_ = 0;
  int64_t last_least_ = 0;
  Time clear_until_{};            // every skip before this has been reported
  std::deque<Ceiling> ceilings_;  // later readings, rising in both members
};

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
  std::array<SkipCounter, 2> skips_{};
  std::array<uint64_t, 2> missed_{};
};

}  // namespace rdmatrace
