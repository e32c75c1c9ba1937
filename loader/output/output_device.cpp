// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/output_device.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/strings.h"
#include "loader/kernel/block_devices.h"

namespace rdmatrace {
namespace {

std::string device_number(dev_t device) {
  return fmt::format("{}:{}", major(device), minor(device));
}

ExportedDisks exported_disks(const RecordingProfiles& profiles) {
  ExportedDisks disks;
  for (const RecordingProfile& profile : profiles) {
    if (!profile.exported_nodes) continue;
    for (const std::string& node : profile.exported_nodes())
      disks[sysfs_folder_of(node)] = profile.target;
  }
  return disks;
}

// Empty if it is no SCSI disk.
std::string scsi_driver_of(const Path& disk) {
  for (Path up = disk; up.has_relative_path(); up = up.parent_path()) {
    std::string driver = read_value(up / "scsi_host" / up.filename() / "proc_name");
    if (!driver.empty()) return driver;
  }
  return "";
}

std::string reached_by(std::string_view name, const RecordingProfile& profile) {
  return fmt::format("{}, which is reached by {}", name, profile.transport);
}

}  // namespace

std::string disk_under_test(const RecordingProfiles& profiles, const Path& disk,
                            const ExportedDisks& exported) {
  std::error_code error;
  const Path real = std::filesystem::canonical(disk, error);
  if (error) return "";
  const std::string name = real.filename();
  for (const auto& [other, target] : exported) {
    if (std::filesystem::equivalent(real, other, error))
      return fmt::format("{}, which {} exports", name, target);
  }
  if (path_exists(real / "partition"))
    return disk_under_test(profiles, real.parent_path(), exported);
  const std::string scsi_driver = scsi_driver_of(real);
  for (const RecordingProfile& profile : profiles) {
    if ((!scsi_driver.empty() && scsi_driver == profile.scsi_driver) ||
        (profile.serves_disk && profile.serves_disk(real)))
      return reached_by(name, profile);
  }
  for (const Path& lower : list_directory(real / "slaves")) {
    if (std::string words = disk_under_test(profiles, lower, exported); !words.empty())
      return words;
  }
  return "";
}

std::string device_under_test(const RecordingProfiles& profiles, const std::string& output) {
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
    for (const RecordingProfile& profile : profiles) {
      if (!profile.mount_option.empty() && contains(words.back(), profile.mount_option))
        return reached_by(source, profile);
    }
    disk = sysfs_folder_of(source);
  }
  return disk_under_test(profiles, disk, exported_disks(profiles));
}

}  // namespace rdmatrace
