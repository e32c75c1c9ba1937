// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/files.h"
#include "bpf/interface.h"
#include "traces/events/event.h"

struct bpf_object;
struct bpf_program;

namespace rdmatrace {

// The maps named shared_*: the first object that has one creates it for all.
using SharedMaps = std::map<std::string, Fd>;

// One loaded instance of a file in bpf/.
class BpfObject {
 public:
  struct Source {
    std::string name;
    std::string image;
    // Gives a BTF with the kernel's types of these names.
    std::function<std::string(const std::set<std::string>&)> types;
    rt_config config;
    // Entry and return programs are loaded only if they are named here; all others always.
    // Each has the function that it is for.
    std::map<std::string, std::string> probe_programs;
  };

  // Programs that this kernel refuses are left out; program() then returns null for them. Those on
  // fentry and fexit share their maps, so they are loaded all or not at all.
  BpfObject(const Source& source, SharedMaps& shared);

  bpf_program* program(const std::string& name) const;
  bool refused(const std::string& name) const { return refused_.contains(name); }
  int map_fd(const char* name) const;
  // Runs an ON_REQUEST program; empty if there is none or it failed.
  std::optional<uint32_t> run(const std::string& name, std::initializer_list<uint64_t> args) const;
  // Summed over all CPUs.
  rt_hook_counters counters(Hook hook) const;

 private:
  using Handle = std::unique_ptr<bpf_object, void (*)(bpf_object*)>;

  static Handle open(const Source& source, const Fd& btf, const SharedMaps& shared);
  static bool load(bpf_object* object, const std::set<std::string>& programs);

  Handle object_;
  std::set<std::string> refused_;
  std::optional<Mapping> cpus_;
  uint32_t cpu_count_;
};

}  // namespace rdmatrace
