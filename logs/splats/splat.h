// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One of the kernel's reports of many lines, in its parts.
#pragma once

#include <memory>

#include "logs/message.h"
#include "logs/splats/frame.h"

namespace rdmatrace {

struct Splat {
  enum class Sort {
    headless,  // a stack alone
    warning,
    fault,  // of the CPU
    bug,
    panic,
    memory,  // KASAN and KFENCE
    race,
    undefined,
    locking,
    sleeping,
    stall,
    hung,
    leak,
  };

  struct Stack {
    // "allocated", "freed", "dependency", "registered", "access" or "other"
    std::string role;
    Message heading = {};
    Frames frames = {};
  };

  struct Lock {
    enum class Role { wanted, held, listed };
    Role role;
    std::string name;
    std::optional<Frame> taken_in;
    uint32_t thread = 0;  // only where the locks of all tasks are listed
  };

  Sort sort = Sort::headless;
  // The lines that say what happened; for a headless one, its first.
  std::vector<Message> headlines;
  // All that its lines have told, by the names of logs/splats/wordings.cpp. The first counts.
  std::map<std::string, std::string> values;
  Frames frames;           // of the task that it is about, from where it was
  bool has_place = false;  // the first of those is the very instruction
  std::vector<Stack> other_stacks;
  std::vector<Lock> locks;
  std::map<unsigned, uint64_t> registers;  // by their numbers in DWARF
  std::vector<Message> quotes;
  bool in_interrupt = false;
  bool complete = false;  // its stack goes down to where the task began
  bool interleaved = false;

  const Message& head() const { return headlines.front(); }
  bool has(const std::string& name) const { return values.contains(name); }
  std::string value(const std::string& name) const;
  // Of a value in hex.
  std::optional<uint64_t> address(const std::string& name) const;
  uint32_t thread() const;
  // The first; null if there is none.
  const Stack* stack(std::string_view role) const;
  const Lock* lock(Lock::Role role) const;
  // Nothing says why it was printed, but the task sleeps.
  bool is_blocked_task() const;
  std::string register_name(unsigned number) const;
};
using SplatPtr = std::shared_ptr<const Splat>;

}  // namespace rdmatrace
