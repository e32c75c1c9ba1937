// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "loader/kernel/kernel_types.h"
#include "loader/kernel/modules.h"
#include "loader/kernel/probe_switches.h"
#include "loader/probes/armed_hook.h"
#include "loader/probes/direct_reads.h"
#include "loader/probes/module_trust.h"
#include "loader/probes/probe_options.h"
#include "loader/probes/tracefs.h"
#include "loader/recording_profile.h"
#include "loader/sources/rings.h"

struct bpf_link;

namespace rdmatrace {

// Arms the table in bpf/hooks.h and the drivers' ops, and keeps them armed.
// One thread at a time may use it, except for object() and objects().
class Probes {
 public:
  Probes(const RecordingProfiles& profiles, const ProbeOptions& options, const Rings& rings,
         ModuleTrust& trust, Post post);
  ~Probes();

  std::shared_ptr<const BpfObject> object(const std::string& module) const;
  std::vector<std::shared_ptr<const BpfObject>> objects() const;

  void module_loaded(const std::string& module, const std::string& build_id, Time when);
  // `late`: the device may already have been used during the recording.
  void arm_driver(const event::Device& device, bool late);

  void start_accounts();
  void settle_accounts(bool final);

 private:
  struct Group {
    std::string build_id;
    std::shared_ptr<const BpfObject> object;
    std::map<Hook, ArmedHook> armed;
    std::map<Hook, std::string> failures;
    bool present = false;
    bool needless = false;                // none of its hooks is wanted
    std::string_view stands_in_for = {};  // an op of its module
  };
  using Functions = std::map<Hook, KernelFunction>;
  // One file of bpf/, with the module whose types it reads and the functions that it is for.
  struct Plan {
    std::string object;
    std::string types_of;
    const ModuleBuild& build;
    Functions functions;
    rt_config config;
  };
  // What is probed for a device's op.
  struct Op {
    KernelFunction function;
    int32_t stub = 0;  // how far the op itself lies from it
    Hook stand_in = Hook::none;

    auto operator<=>(const Op&) const = default;
  };
  using Ops = std::map<Hook, Op>;

  std::vector<Group*> all_groups();
  std::optional<std::string> find_symbol(const HookInfo& hook, const Modules::Found& found);
  void arm_module(const std::string& module);
  void arm_known_ops();
  bool is_wanted(const HookInfo& hook) const;
  bool is_left_out(Hook hook) const { return options_.light && is_on_io_path(hook); }
  std::pair<std::string_view, int32_t> stand_in_among(const Functions& functions);
  Op op_for(const KernelFunction& function);
  void arm_ops(const Ops& ops);
  void pin_ops(Group& group, Plan& plan);
  void pin(Group& group, const Plan& plan, Functions& unpinned);
  void tell_pinning(const std::string& module, const std::string& outcome);
  std::shared_ptr<const BpfObject> load(const Plan& plan);
  void arm_kprobes(Group& group, const Plan& plan);
  ArmedHook attach(const std::shared_ptr<const BpfObject>& object, Hook hook,
                   const KernelFunction& function);
  void attach_extras(const BpfObject& object);
  void announce(const std::string& module);
  uint32_t symbol_id(const KernelFunction& function);
  void read_accounts(const std::function<void(HookAccount&, const HookAccount::Reading&)>& use);

  const RecordingProfiles& profiles_;
  ProbeOptions options_;
  ModuleTrust& trust_;
  Post post_;
  Tracefs tracefs_;
  ProbeSwitches switches_;
  Modules modules_;
  KernelTypes types_;
  DirectReads direct_reads_;
  SharedMaps shared_;
  rt_config config_;
  ModuleBuild core_build_;
  std::map<KernelFunction, uint32_t> symbols_;
  mutable std::mutex objects_mutex_;
  std::map<std::string, std::shared_ptr<const BpfObject>> objects_;
  std::map<std::string, Group> groups_;
  std::list<Group> drivers_;
  std::map<std::pair<Hook, Op>, bool> tried_ops_;  // and whether each is armed
  std::set<std::string> too_late_to_pin_;          // modules that were not loaded
  std::set<std::string> pinning_told_;
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> tracepoints_;
  Time last_settled_{};
};

}  // namespace rdmatrace
