// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "loader/kernel/kernel_types.h"
#include "loader/kernel/modules.h"
#include "loader/kernel/probe_switches.h"
#include "loader/probes/accounting.h"
#include "loader/probes/bpf_object.h"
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
  struct Armed {
    KernelFunction function;
    std::unique_ptr<Kprobe> entry;
    std::unique_ptr<Kprobe> exit;
    HookAccount account;
  };
  struct Group {
    std::string build_id;
    std::shared_ptr<const BpfObject> object;
    std::map<Hook, Armed> armed;
    std::map<Hook, std::string> failures;
    std::string missing_types;  // why programs may be refused
    bool present = false;
    bool needless = false;  // none of its hooks is wanted
  };
  using Functions = std::map<Hook, KernelFunction>;
  // What is probed for a device's op.
  struct Op {
    KernelFunction function;
    int32_t stub = 0;  // how far the op itself lies from it

    auto operator<=>(const Op&) const = default;
  };
  using Ops = std::map<Hook, Op>;

  std::vector<Group*> all_groups();
  std::optional<std::string> find_symbol(const HookInfo& hook, const Modules::Found& found);
  void arm_module(const std::string& module);
  void arm_known_ops();
  bool is_wanted(const HookInfo& hook) const;
  Op op_for(const KernelFunction& function);
  void arm_ops(const Ops& ops);
  void load(Group& group, const std::string& object, const std::string& types_of,
            const ModuleBuild& build, const Functions& functions, rt_config config);
  void attach(Group& group, Hook hook, const KernelFunction& function);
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
  SharedMaps shared_;
  rt_config config_;
  ModuleBuild core_build_;
  std::map<KernelFunction, uint32_t> symbols_;
  mutable std::mutex objects_mutex_;
  std::map<std::string, std::shared_ptr<const BpfObject>> objects_;
  std::map<std::string, Group> groups_;
  std::list<Group> drivers_;
  std::map<std::pair<Hook, Op>, bool> tried_ops_;  // and whether each is armed
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> tracepoints_;
  Time last_settled_{};
};

}  // namespace rdmatrace
