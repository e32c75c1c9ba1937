// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/adapters.h"

#include <fmt/format.h>

#include <algorithm>

namespace rdmatrace {
namespace {

// Older InfiniBand cards call themselves a serial bus.
bool has_adapter_of(uint16_t vendor, const Path& root) {
  const std::vector<Path> devices = list_directory(root / "sys/bus/pci/devices");
  return std::any_of(devices.begin(), devices.end(), [&](const Path& device) {
    if (read_value(device / "vendor") != fmt::format("{:#06x}", vendor)) return false;
    const std::string kind = read_value(device / "class");
    return kind.starts_with("0x02") || kind.starts_with("0x0c06");
  });
}

}  // namespace

bool is_dormant(const RecordingProfiles& profiles, std::string_view module, const Path& root) {
  return std::any_of(profiles.begin(), profiles.end(), [&](const RecordingProfile& profile) {
    return profile.pci_vendor != 0 && (module == profile.module || module == profile.core_module) &&
           !path_exists(root / "sys/module" / module) && !has_adapter_of(profile.pci_vendor, root);
  });
}

}  // namespace rdmatrace
