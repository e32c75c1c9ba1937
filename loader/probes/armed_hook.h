// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/probes/accounting.h"

namespace rdmatrace {

// "enter_NAME" and "leave_NAME"
std::array<std::string, 2> programs_of(Hook hook);

// One hook's programs on one function: on kprobes, or on fentry and fexit, as they were compiled.
class ArmedHook {
 public:
  using Profiles = std::map<std::string, Tracefs::Profile>;

  ArmedHook(std::shared_ptr<const BpfObject> object, Hook hook, KernelFunction function,
            uint32_t symbol, Tracefs& tracefs, unsigned max_active);

  const KernelFunction& function() const { return function_; }
  HookAccount& account() { return account_; }
  rt_hook_counters counters() const { return object_->counters(hook_); }
  // `before` was read before the kernel's profiles.
  HookAccount::Reading reading(const rt_hook_counters& before, const Profiles& profiles) const;
  // May be called from any thread.
  void disarm();

 private:
  struct Attached {
    std::unique_ptr<Kprobe> kprobe;
    std::unique_ptr<bpf_link, int (*)(bpf_link*)> trampoline{nullptr, nullptr};
    const bpf_program* program = nullptr;
  };

  std::shared_ptr<const BpfObject> object_;
  Hook hook_;
  KernelFunction function_;
  HookAccount account_;
  std::array<Attached, 2> attached_;  // entry, return
};

}  // namespace rdmatrace
