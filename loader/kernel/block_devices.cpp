// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/block_devices.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace rdmatrace {

Path sysfs_folder_of(const std::string& node, const Path& root) {
  // A stat of another file could wait for the very disk that hangs.
  struct stat status {};
  if (!node.starts_with("/dev/") || stat(node.c_str(), &status) != 0 || !S_ISBLK(status.st_mode)) {
    return {};
  }
  return root / fmt::format("sys/dev/block/{}:{}", major(status.st_rdev), minor(status.st_rdev));
}

}  // namespace rdmatrace
