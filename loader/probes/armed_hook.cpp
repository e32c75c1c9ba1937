// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/armed_hook.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/error.h"

namespace rdmatrace {
namespace {

// The kernel skips such a program only while that very one is running on the CPU.
uint64_t skips_of_trampoline(const bpf_program* program) {
  bpf_prog_info info{};
  uint32_t size = sizeof(info);
  bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
  return info.recursion_misses;
}

}  // namespace

std::array<std::string, 2> programs_of(Hook hook) {
  const std::string name(hook_info(hook).name);
  return {"enter_" + name, "leave_" + name};
}

ArmedHook::ArmedHook(std::shared_ptr<const BpfObject> object, Hook hook, KernelFunction function,
                     uint32_t symbol, Tracefs& tracefs, unsigned max_active)
    : object_(std::move(object)),
      hook_(hook),
      function_(std::move(function)),
      account_(hook, symbol) {
  // The return first, so that no entry is ever seen without it.
  for (const size_t phase : {1, 0}) {
    bpf_program* program = object_->program(programs_of(hook)[phase]);
    Attached& attached = attached_[phase];
    attached.program = program;
    if (program == nullptr) continue;
    if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE) {
      attached.kprobe =
          std::make_unique<Kprobe>(tracefs, function_, phase == 0 ? 0 : max_active, program);
      continue;
    }
    attached.trampoline = {bpf_program__attach_trace(program), bpf_link__destroy};
    if (!attached.trampoline) {
      throw Error("the kernel cannot attach them to " + function_.name + ": " + error_text(errno),
                  "");
    }
  }
}

HookAccount::Reading ArmedHook::reading(const rt_hook_counters& before,
                                        const Profiles& profiles) const {
  HookAccount::Reading reading{before, counters(), {}};
  for (size_t phase = 0; phase < 2; ++phase) {
    const Attached& attached = attached_[phase];
    if (attached.trampoline) {
      reading.profile[phase].hits = before.runs[phase];
      reading.profile[0].missed += skips_of_trampoline(attached.program);
    } else if (attached.kprobe && profiles.contains(attached.kprobe->name())) {
      reading.profile[phase] = profiles.at(attached.kprobe->name());
    }
  }
  return reading;
}

void ArmedHook::disarm() {
  for (Attached& attached : attached_) attached = {};
}

}  // namespace rdmatrace
