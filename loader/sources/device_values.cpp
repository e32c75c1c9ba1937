// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/device_values.h"

#include "base/strings.h"

namespace rdmatrace {
namespace {

// Empty unless the interface is a VLAN's. Its file starts with "NAME  VID: 100".
std::string vlan_of(const Path& root, const std::string& interface) {
  const std::string text = read_value(root / "proc/net/vlan" / interface);
  const auto words = split(text, " \t");
  return words.size() > 2 && words[1] == "VID:" ? std::string(words[2]) : "";
}

void read_port_values(const Path& root, const Path& port, const std::string& scope,
                      const ValueSink& sink) {
  // Not its state or rate: those ask the driver, which may log.
  sink(scope, "link_layer", read_value(port / "link_layer"));
  // Tables have up to 1024 slots, and fill from the front.
  for (int index = 0; index < 16; ++index) {
    const std::string slot = std::to_string(index);
    const std::string gid = read_value(port / "gids" / slot);
    if (gid.find_first_not_of("0:") == std::string::npos) continue;
    sink(scope, "gid" + slot, gid);
    sink(scope, "vlan" + slot, vlan_of(root, read_value(port / "gid_attrs/ndevs" / slot)));
  }
  const std::string netdev = read_value(port / "gid_attrs/ndevs/0");
  sink(scope, "netdev", netdev);
  if (!netdev.empty()) sink(scope, "mtu", read_value(root / "sys/class/net" / netdev / "mtu"));
}

void read_counter_values(const Path& owner, const std::string& scope, const ValueSink& sink) {
  for (const char* folder : {"counters", "hw_counters"}) {
    for (const Path& counter : list_directory(owner / folder)) {
      sink(scope + "/counters", counter.filename(), read_value(counter));
    }
  }
}

}  // namespace

std::string device_scope(const Path& device_in_sysfs) {
  return "device/" + device_in_sysfs.filename().string();
}

void read_device_values(const Path& root, const Path& device_in_sysfs, const ValueSink& sink) {
  const std::string scope = device_scope(device_in_sysfs);
  const auto scope_of = [&](const Path& port) { return scope + "/" + port.filename().string(); };
  for (const char* name : {"fw_ver", "node_guid", "hca_type", "board_id", "parent"})
    sink(scope, name, read_value(device_in_sysfs / name));
  sink(scope, "driver", link_name(device_in_sysfs / "device/driver"));
  const std::vector<Path> ports = list_directory(device_in_sysfs / "ports");
  for (const Path& port : ports) read_port_values(root, port, scope_of(port), sink);
  // Last, since it is these that ask the firmware.
  read_counter_values(device_in_sysfs, scope, sink);
  for (const Path& port : ports) read_counter_values(port, scope_of(port), sink);
}

void read_named_counters(const Path& device_in_sysfs, std::span<const std::string_view> names,
                         const ValueSink& sink) {
  const auto read = [&](const Path& owner, const std::string& scope) {
    for (const std::string_view name : names) {
      const std::string value = read_value(owner / "hw_counters" / name);
      if (!value.empty()) sink(scope + "/counters", std::string(name), value);
    }
  };
  read(device_in_sysfs, device_scope(device_in_sysfs));
  for (const Path& port : list_directory(device_in_sysfs / "ports"))
    read(port, device_scope(device_in_sysfs) + "/" + port.filename().string());
}

}  // namespace rdmatrace
