// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "base/strings.h"
#include "loader/kernel/modules.h"
#include "loader/sources/device_values.h"

namespace rdmatrace {
namespace {

constexpr const char* kDevicesInSysfs = "sys/class/infiniband";
constexpr ReaderProcess::Patience kReadersPatience{std::chrono::seconds(2),
                                                   std::chrono::seconds(4)};
constexpr ReaderProcess::Patience kSamplersPatience{std::chrono::milliseconds(250),
                                                    std::chrono::milliseconds(500)};
// The virtual functions of a card fall silent together, and then share one wait.
constexpr size_t kReadersAtOnce = 128;

}  // namespace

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
                             const std::vector<std::string>& command, const ProbeOptions& options) {
  utsname name{};
  uname(&name);
  using Environment = event::Environment;
  Builder<Environment> environment;
  environment->taint = parse_number<uint64_t>(read_value("/proc/sys/kernel/tainted")).value_or(0);
  environment->page_size = system_page_size();
  environment->cpus = sysconf(_SC_NPROCESSORS_ONLN);
  environment->io = options.io ? 1 : 0;
  environment->light = options.light ? 1 : 0;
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
  Builder<event::Setting> kernel;
  post(std::move(kernel.set(&event::Setting::scope, "kernel")
                     .set(&event::Setting::key, "build_id")
                     .set(&event::Setting::value,
                          build_id_from_note(read_file("/sys/kernel/notes").value_or("")))));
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
  read_apart(list_directory(root_ / kDevicesInSysfs));
}

void Settings::read_device(const std::string& name, rt_occasion occasion) {
  occasion_ = occasion;
  const Path folder = root_ / kDevicesInSysfs;
  if (path_exists(folder / name)) {
    read_apart({folder / name});
    return;
  }
  // udev may have renamed it already.
  std::vector<Path> unread = list_directory(folder);
  std::erase_if(unread, [&](const Path& device) { return readers_.contains(device); });
  read_apart(unread);
}

void Settings::read_apart(const std::vector<Path>& devices) {
  for (auto reader = readers_.begin(); reader != readers_.end();) {
    const bool gone = reader->second->has_ended() && !path_exists(reader->first);
    reader = gone ? readers_.erase(reader) : std::next(reader);
  }
  for (size_t first = 0; first < devices.size(); first += kReadersAtOnce) {
    read_together(
        std::span(devices).subspan(first, std::min(kReadersAtOnce, devices.size() - first)));
  }
}

void Settings::read_together(std::span<const Path> devices) {
  std::vector<ReaderProcess*> started;
  for (const Path& device : devices) {
    if (ReaderProcess* reader = start_reader(device)) started.push_back(reader);
  }
  ReaderProcess::collect(started, kReadersPatience, std::bind_front(&Settings::note, this));
  for (const Path& device : devices) {
    const auto reader = readers_.find(device);
    if (reader == readers_.end()) continue;
    const std::string scope = device_scope(device);
    if (!reader->second->finished()) {
      note(scope, "answers", "no");
    } else if (known_.contains({scope, "answers"})) {
      note(scope, "answers", "yes");
    }
  }
}

ReaderProcess* Settings::start_reader(const Path& device) {
  if (const auto earlier = readers_.find(device); earlier != readers_.end()) {
    // Another would only queue up behind it.
    if (!earlier->second->has_ended()) return nullptr;
    readers_.erase(earlier);
  }
  try {
    auto reader = std::make_unique<ReaderProcess>(
        [&](const ValueSink& sink) { read_device_values(root_, device, sink); });
    // Before it reads, so that what it causes in the kernel is known for the recorder's own doing.
    note("recorder", "reader", std::to_string(reader->pid()));
    return (readers_[device] = std::move(reader)).get();
  } catch (const Error& error) {
    note(device_scope(device), "unread", error.what());
    return nullptr;
  }
}

void Settings::sample_counters(const Lookup::Counters& wanted) {
  occasion_ = RT_AT_SAMPLE;
  std::erase_if(samplers_, [](const auto& one) { return !path_exists(one.first); });
  std::vector<ReaderProcess*> asked;
  for (const auto& [name, counters] : wanted) {
    const Path device = root_ / kDevicesInSysfs / name;
    if (!samplers_.contains(device) && samplers_.size() < kReadersAtOnce) {
      try {
        samplers_[device] = std::make_unique<ReaderProcess>(
            std::bind_front(read_named_counters, device, counters), ReaderProcess::Rounds::many);
        note("recorder", "sampler " + name, std::to_string(samplers_[device]->pid()));
      } catch (const Error& error) {
        note(device_scope(device), "unread", error.what());
      }
    }
    const auto sampler = samplers_.find(device);
    if (sampler != samplers_.end() && !sampler->second->has_ended())
      asked.push_back(sampler->second.get());
  }
  ReaderProcess::collect(asked, kSamplersPatience, std::bind_front(&Settings::note, this));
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
