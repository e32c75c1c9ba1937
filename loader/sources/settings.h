// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "loader/probes/accounting.h"
#include "loader/probes/probe_options.h"
#include "loader/recording_profile.h"
#include "loader/sources/reader_process.h"
#include "traces/events/lookup.h"

namespace rdmatrace {

std::string without_secrets(const RecordingProfiles& profiles, std::string text);

OwnedEvent environment_event(const RecordingProfiles& profiles,
                             const std::vector<std::string>& command, const ProbeOptions& options);
void post_loaded_modules(const Post& post);

// What a maintainer would ask for, from sysfs and configfs. Only files that are named here are
// read, so no secret gets in; and a value is recorded again only when it has changed.
class Settings {
 public:
  Settings(const RecordingProfiles& profiles, Path root, Post post)
      : profiles_(profiles), root_(std::move(root)), post_(std::move(post)) {}

  // Both return within seconds. A device that is not done by then gets the setting `answers` = no.
  void read_devices(rt_occasion occasion);
  void read_device(const std::string& name, rt_occasion occasion);
  void read_profiles(rt_occasion occasion);
  // Each device gets a process that stays, since this is done every second.
  void sample_counters(const Lookup::Counters& wanted);

  // For the profiles. `names` are separated by spaces.
  const Path& root() const { return root_; }
  void read_files(const std::string& scope, const Path& folder, std::string_view names);
  void read_parameters(const std::string& module, std::string_view names);
  void note(const std::string& scope, const std::string& key, const std::string& value);

 private:
  void read_apart(const std::vector<Path>& devices);
  void read_together(std::span<const Path> devices);
  ReaderProcess* start_reader(const Path& device);

  const RecordingProfiles& profiles_;
  Path root_;
  Post post_;
  rt_occasion occasion_ = RT_AT_START;
  std::map<std::pair<std::string, std::string>, std::string> known_;
  std::map<Path, std::unique_ptr<ReaderProcess>> readers_;  // the latest of each device
  std::map<Path, std::unique_ptr<ReaderProcess>> samplers_;
};

}  // namespace rdmatrace
