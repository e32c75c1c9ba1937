// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/strings.h"
#include "loader/kernel/modules.h"

namespace rdmatrace {

std::string without_secrets(const RecordingProfiles& profiles, std::string text) {
  for (const RecordingProfile& profile : profiles) {
    for (const std::string_view mark : profile.secret_marks) {
      for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
        at += mark.size();
        text.replace(at, text.find_first_of(" ,'\"\n", at) - at, "...");
      }
    }
  }
  return text;
}

OwnedEvent environment_event(const RecordingProfiles& profiles,
                             const std::vector<std::string>& command, bool io) {
  utsname name{};
  uname(&name);
  using Environment = event::Environment;
  Builder<Environment> environment;
  environment->taint = parse_number<uint64_t>(read_value("/proc/sys/kernel/tainted")).value_or(0);
  environment->page_size = system_page_size();
  environment->cpus = sysconf(_SC_NPROCESSORS_ONLN);
  environment->io = io ? 1 : 0;
  environment.set(&Environment::release, name.release)
      .set(&Environment::version, name.version)
      .set(&Environment::arch, name.machine)
      .set(&Environment::host, name.nodename)
      .set(&Environment::recorder, RDMATRACE_VERSION)
      .set(&Environment::command,
           without_secrets(profiles, fmt::to_string(fmt::join(command, " "))));
  return environment;
}

void post_loaded_modules(const Post& post) {
  const std::string modules = read_value("/proc/modules");
  for (const std::string_view line : split(modules, "\n")) {
    const std::string name(line.substr(0, line.find(' ')));
    Builder<event::Module> module;
    name.copy(module->name, sizeof(module->name) - 1);
    module->change = RT_MODULE_PRESENT;
    module.set(&event::Module::build_id, loaded_build_id(name));
    post(std::move(module));
  }
}

void Settings::note(const std::string& scope, const std::string& key, const std::string& value) {
  // Names change from test to test; forgetting them only makes some values be recorded again.
  if (known_.size() > 20000) known_.clear();
  if (value.empty() || std::exchange(known_[{scope, key}], value) == value) return;
  Builder<event::Setting> setting;
  setting->occasion = occasion_;
  setting.set(&event::Setting::scope, scope)
      .set(&event::Setting::key, key)
      .set(&event::Setting::value, value);
  post_(std::move(setting));
}

void Settings::read_files(const std::string& scope, const Path& folder, std::string_view names) {
  for (const std::string_view name : split(names, " ")) {
    note(scope, std::string(name), read_value(folder / name));
  }
}

void Settings::read_devices(rt_occasion occasion) {
  occasion_ = occasion;
  for (const Path& device : list_directory(root_ / "sys/class/infiniband")) {
    const std::string scope = "device/" + device.filename().string();
    read_files(scope, device, "fw_ver node_guid hca_type board_id parent");
    note(scope, "driver", link_name(device / "device/driver"));
    for (const Path& port : list_directory(device / "ports")) {
      read_port(scope + "/" + port.filename().string(), port);
    }
  }
}

void Settings::read_port(const std::string& scope, const Path& port) {
  // Not its state or rate: those ask the driver, which may log or block.
  read_files(scope, port, "link_layer");
  // Tables have up to 1024 slots, and fill from the front.
  for (int index = 0; index < 16; ++index) {
    const std::string slot = std::to_string(index);
    const std::string gid = read_value(port / "gids" / slot);
    if (gid.find_first_not_of("0:") != std::string::npos) note(scope, "gid" + slot, gid);
  }
  const std::string netdev = read_value(port / "gid_attrs/ndevs/0");
  note(scope, "netdev", netdev);
  if (!netdev.empty()) note(scope, "mtu", read_value(root_ / "sys/class/net" / netdev / "mtu"));
  for (const char* folder : {"counters", "hw_counters"}) {
    for (const Path& counter : list_directory(port / folder)) {
      note(scope + "/counters", counter.filename(), read_value(counter));
    }
  }
}

void Settings::read_parameters(const std::string& module, std::string_view names) {
  read_files("module/" + module, root_ / "sys/module" / module / "parameters", names);
}

void Settings::read_profiles(rt_occasion occasion) {
  occasion_ = occasion;
  for (const RecordingProfile& profile : profiles_) {
    if (profile.read_settings) profile.read_settings(*this);
  }
}

}  // namespace rdmatrace
