// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <vector>

#include "loader/probes/accounting.h"
#include "loader/recording_profile.h"

namespace rdmatrace {

std::string without_secrets(const RecordingProfiles& profiles, std::string text);

OwnedEvent environment_event(const RecordingProfiles& profiles,
                             const std::vector<std::string>& command, bool io);
void post_loaded_modules(const Post& post);

// What a maintainer would ask for, from sysfs and configfs. Only files that are named here are
// read, so no secret gets in; and a value is recorded again only when it has changed.
class Settings {
 public:
  Settings(const RecordingProfiles& profiles, Path root, Post post)
      : profiles_(profiles), root_(std::move(root)), post_(std::move(post)) {}

  void read_devices(rt_occasion occasion);
  void read_profiles(rt_occasion occasion);

  // For the profiles. `names` are separated by spaces.
  const Path& root() const { return root_; }
  void read_files(const std::string& scope, const Path& folder, std::string_view names);
  void read_parameters(const std::string& module, std::string_view names);

 private:
  void read_port(const std::string& scope, const Path& port);
  void note(const std::string& scope, const std::string& key, const std::string& value);

  const RecordingProfiles& profiles_;
  Path root_;
  Post post_;
  rt_occasion occasion_ = RT_AT_START;
  std::map<std::pair<std::string, std::string>, std::string> known_;
};

}  // namespace rdmatrace
