// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "loader/sources/settings.h"
#include "protocols/recording_registry.h"

namespace rdmatrace::nfs {
namespace {

// "device SERVER:PATH mounted on FOLDER ..." starts each mount, and "xprt: rdma ..." counts for it.
void read_mounts(Settings& settings) {
  constexpr size_t kEmptySendQueue = 27;
  const std::string mounts = read_value(settings.root() / "proc/1/mountstats");
  std::map<std::string, std::string> folders;
  std::vector<std::string_view> mount;
  for (const std::string_view line : split(mounts, "\n")) {
    const auto words = split(line, " \t");
    if (words.size() > 4 && words[0] == "device") mount = words;
    if (words.size() <= kEmptySendQueue || words[1] != "rdma" || mount.empty()) continue;
    const std::string server(mount[1].substr(0, mount[1].find(":/")));
    std::string& known = folders[server];
    if (known.empty())
      settings.note("nfs/" + server, "send_queue_waits", std::string(words[kEmptySendQueue]));
    known.append(known.empty() ? "" : ", ").append(mount[4]);
  }
  for (const auto& [server, known] : folders) settings.note("nfs/" + server, "mount_path", known);
}

void read_nfs_settings(Settings& settings) {
  read_mounts(settings);
  // The kernel fails to print seven digits, which a server that spins reaches in seconds.
  const Path counter = settings.root() / "proc/sys/sunrpc/svc_rdma/rdma_stat_sq_starve";
  const std::string waits = read_value(counter);
  settings.note("nfs", "send_queue_waits",
                waits.empty() && path_exists(counter) ? "1000000 or more" : waits);
}

}  // namespace

RecordingProfile recording_profile() {
  return {.read_settings = read_nfs_settings,
          .frames = {"nfs"},
          .transport = "NFS over RDMA",
          .mount_option = "proto=rdma"};
}

}  // namespace rdmatrace::nfs
