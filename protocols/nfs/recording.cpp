// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "loader/sources/settings.h"
#include "protocols/recording_registry.h"

namespace rdmatrace::nfs {
namespace {

// A line is "SERVER:PATH FOLDER TYPE OPTIONS ...".
void read_mounts(Settings& settings) {
  const std::string mounts = read_value(settings.root() / "proc/1/mounts");
  std::map<std::string, std::string> folders;
  for (const std::string_view line : split(mounts, "\n")) {
    const auto words = split(line, " ");
    if (words.size() < 4 || !contains(words[3], "proto=rdma")) continue;
    std::string& known = folders[std::string(words[0].substr(0, words[0].find(":/")))];
    known.append(known.empty() ? "" : ", ").append(words[1]);
  }
  for (const auto& [server, known] : folders) settings.note("nfs/" + server, "mount_path", known);
}

}  // namespace

RecordingProfile recording_profile() {
  return {.read_settings = read_mounts,
          .frames = {"nfs"},
          .transport = "NFS over RDMA",
          .mount_option = "proto=rdma"};
}

}  // namespace rdmatrace::nfs
