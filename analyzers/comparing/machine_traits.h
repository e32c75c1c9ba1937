// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a machine was like during a recording, in a form that can be held against another's.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzers/model/model.h"

namespace rdmatrace {

struct TraitDifference {
  std::string scope;  // "system", "modules", "device NAME", a protocol, ...
  std::string key;
  // Every value that it had.
  std::vector<std::string> good;
  std::vector<std::string> bad;
};

class MachineTraits {
 public:
  explicit MachineTraits(Model& model);
  MachineTraits(const MachineTraits&) = delete;
  MachineTraits& operator=(const MachineTraits&) = delete;

  // This one is the good one.
  std::vector<TraitDifference> against(const MachineTraits& bad) const;

 private:
  using Values = std::set<std::string>;
  using Scope = std::map<std::string, Values>;
  using Scopes = std::map<std::string, Scope>;
  using Differences = std::vector<TraitDifference>;

  void add_setting(std::string_view scope, std::string_view key, std::string_view value);
  void compare_modules(const MachineTraits& bad, Differences& differences) const;
  void compare_devices(const MachineTraits& bad, Differences& differences) const;
  void compare_counters(const MachineTraits& bad, Differences& differences) const;

  const Counters& counters_;
  std::string release_;
  Scope system_;
  Scope build_ids_;  // by module
  Scopes devices_;
  Scopes settings_;
};

}  // namespace rdmatrace
