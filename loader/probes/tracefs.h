// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Kprobes defined in tracefs. Only these can be made before their module is loaded, hold no
// reference on it, and are armed again by the kernel at each load.
#pragma once

#include <map>
#include <string>

#include "base/files.h"
#include "loader/kernel/kernel_symbols.h"

struct bpf_link;
struct bpf_program;

namespace rdmatrace {

class Tracefs {
 public:
  struct Profile {
    uint64_t hits = 0;
    uint64_t missed = 0;
  };

  // Also removes the definitions that killed recorders left behind.
  Tracefs();

  std::string define(const KernelFunction& function, unsigned max_active);
  bool can_probe(const KernelFunction& function);
  // May be called from any thread.
  void remove(const std::string& name);
  Fd open_event(const std::string& name) const;
  std::map<std::string, Profile> profile() const;

 private:
  bool command(const std::string& line) const;
  void sweep() const;

  Fd mount_;
  Path root_;
  std::string group_;
  unsigned defined_ = 0;
};

// One program on one function's entry or return.
class Kprobe {
 public:
  // `max_active` is 0 for an entry probe; for a return probe, how many calls may be open at once.
  Kprobe(Tracefs& tracefs, const KernelFunction& function, unsigned max_active,
         bpf_program* program);
  Kprobe(const Kprobe&) = delete;
  Kprobe& operator=(const Kprobe&) = delete;
  ~Kprobe();

  const std::string& name() const { return name_; }

 private:
  void attach(const KernelFunction& function, unsigned max_active, bpf_program* program);

  Tracefs& tracefs_;
  std::string name_;
  bpf_link* link_ = nullptr;
};

}  // namespace rdmatrace
