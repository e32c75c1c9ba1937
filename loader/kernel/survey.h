// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a recorder would find on this machine, learnt without loading or mounting anything.
#pragma once

#include <map>
#include <set>

#include "loader/kernel/preflight.h"
#include "loader/recording_profile.h"
#include "traces/events/event.h"

namespace rdmatrace {

struct Survey {
  struct Probe {
    rt_probe_state state;
    // Why it is unavailable; if it is armed, why the kernel may yet refuse it.
    std::string doubt = {};
  };
  struct Port {
    std::string number;
    std::string link_layer;
    std::string netdev;
  };
  struct Device {
    std::string name;
    std::string driver;
    std::string firmware;
    std::vector<Port> ports;
    bool is_software = false;
  };

  std::string release;
  size_t page_size = 0;
  std::vector<Requirement> requirements;
  std::map<Hook, Probe> probes;
  std::vector<Device> devices;
  std::string why_no_pinning = {};  // empty if --pin-modules can work
  // Empty if the kernel has no rxe, loaded or not.
  std::optional<rt_page_storage> rxe_storage;
};

Survey survey_machine(const RecordingProfiles& profiles, const Path& root,
                      const std::string& release, size_t page_size);

// For the profiles. Empty if the module has no such struct, or no BTF.
std::set<std::string> members_of_struct(const Path& root, const std::string& module,
                                        const ModuleBuild& build, const std::string& name);

}  // namespace rdmatrace
