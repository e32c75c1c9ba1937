// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <string>

#include "loader/recording_profile.h"

namespace rdmatrace {

// If the trace at `output` would be stored through RDMA, or on a disk that a target exports, words
// for that device. Else empty.
std::string device_under_test(const RecordingProfiles& profiles, const std::string& output);

// Backing devices, by their folders in sysfs, and the target that exports each.
using ExportedDisks = std::map<Path, std::string_view>;

// The same for a block device's folder in sysfs, and the devices that it is stacked on.
std::string disk_under_test(const RecordingProfiles& profiles, const Path& disk,
                            const ExportedDisks& exported);

}  // namespace rdmatrace
