// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/sources/reader_process.h"

namespace rdmatrace {

// "device/NAME"
std::string device_scope(const Path& device_in_sysfs);

// What sysfs says of a device and its ports. It may never return: see ReaderProcess.
void read_device_values(const Path& root, const Path& device_in_sysfs, const ValueSink& sink);
// Of its `hw_counters`, only those.
void read_named_counters(const Path& device_in_sysfs, std::span<const std::string_view> names,
                         const ValueSink& sink);

}  // namespace rdmatrace
