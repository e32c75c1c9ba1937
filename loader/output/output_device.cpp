// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/output_device.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

std::string device_number(dev_t device) {
  return fmt::format("{}:{}", major(device), minor(device));
}

// Empty if it is no block device. A stat of another file could wait for the very disk that hangs.
Path sysfs_folder_of(const std::string& node) {
  struct stat status {};
  if (!node.starts_with("/dev/") || stat(node.c_str(), &status) != 0 || !S_ISBLK(status.st_mode)) {
    return {};
  }
  return "/sys/dev/block/" + device_number(status.st_rdev);
}

std::vector<Path> exported_disks() {
  std::vector<Path> disks;
  for (const Path& subsystem : list_directory("/sys/kernel/config/nvmet/subsystems")) {
    for (const Path& space : list_directory(subsystem / "namespaces")) {
      disks.push_back(sysfs_folder_of(read_value(space / "device_path")));
    }
  }
  return disks;
}

std::string_view rdma_transport_of(const Path& disk) {
  // With multipath, the disk belongs to a subsystem, which links to its controllers.
  std::vector<Path> controllers = list_directory(disk / "device");
  controllers.push_back(disk / "device");
  for (const Path& controller : controllers) {
    if (read_value(controller / "transport") == "rdma") return "NVMe over RDMA";
  }
  for (Path up = disk; up.has_relative_path(); up = up.parent_path()) {
    const std::string driver = read_value(up / "scsi_host" / up.filename() / "proc_name");
    if (driver == "ib_srp") return "SRP";
    if (driver == "iscsi_iser") return "iSER";
  }
  return "";
}

}  // namespace

std::string disk_under_test(const Path& disk, const std::vector<Path>& exported) {
  std::error_code error;
  const Path real = std::filesystem::canonical(disk, error);
  if (error) return "";
  const std::string name = real.filename();
  if (std::any_of(exported.begin(), exported.end(), [&](const Path& other) {
        return std::filesystem::equivalent(real, other, error);
      })) {
    return name + ", which the nvme target exports";
  }
  if (path_exists(real / "partition")) return disk_under_test(real.parent_path(), exported);
  if (const std::string_view transport = rdma_transport_of(real); !transport.empty()) {
    return fmt::format("{}, which is reached by {}", name, transport);
  }
  for (const Path& lower : list_directory(real / "slaves")) {
    if (std::string words = disk_under_test(lower, exported); !words.empty()) return words;
  }
  return "";
}

std::string device_under_test(const std::string& output) {
  struct stat status {};
  const Path folder = Path(output).has_parent_path() ? Path(output).parent_path() : ".";
  if (output == "-" ? fstat(STDOUT_FILENO, &status) != 0
                    : stat(output.c_str(), &status) != 0 && stat(folder.c_str(), &status) != 0) {
    return "";
  }
  const std::string number =
      device_number(S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev);
  Path disk = "/sys/dev/block/" + number;
  // NFS and btrfs have device numbers of their own. A line ends with the source and the options.
  const std::string mounts = path_exists(disk) ? "" : read_value("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 10 || words[2] != number) continue;
    const std::string source(words[words.size() - 2]);
    if (contains(words.back(), "proto=rdma")) return source + ", which is reached by NFS over RDMA";
    disk = sysfs_folder_of(source);
  }
  return disk_under_test(disk, exported_disks());
}

}  // namespace rdmatrace
