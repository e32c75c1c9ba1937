// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "base/files.h"

namespace rdmatrace {

// A mount that appears nowhere in the file system, and goes away with its descriptor.
// On failure errno is set; ENODEV says that the kernel has no such file system.
Fd mount_privately(const char* type);

}  // namespace rdmatrace
