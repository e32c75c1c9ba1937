// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/files.h"

namespace rdmatrace {

// Throws, with the remedy, if this process or kernel cannot record. `root` is for tests.
void check_privileges();
void check_kernel(const Path& root = "/", bool needs_btf = true);

// The switch that silences every kprobe without an error, if one is off.
std::optional<std::string> disabled_probe_switch(const Path& root = "/");

}  // namespace rdmatrace
