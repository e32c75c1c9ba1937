// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "base/files.h"

namespace rdmatrace {

// The folder in sysfs of a device node such as /dev/sda. Empty if it is no block device.
Path sysfs_folder_of(const std::string& node, const Path& root = "/");

}  // namespace rdmatrace
