// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "base/files.h"

namespace rdmatrace {

// If the trace at `output` would be stored through RDMA, or on a disk that an nvme target exports,
// words for that device. Else empty.
std::string device_under_test(const std::string& output);

// The same for a block device's folder in sysfs, and the devices that it is stacked on. `exported`
// are the folders of the target's backing devices.
std::string disk_under_test(const Path& disk, const std::vector<Path>& exported);

}  // namespace rdmatrace
