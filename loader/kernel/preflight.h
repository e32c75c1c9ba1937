// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What recording needs of this process and this kernel. Nothing here changes anything.
#pragma once

#include "base/files.h"

namespace rdmatrace {

struct Requirement {
  // A warning costs some checks; an obstacle prevents recording.
  enum class State { ok, unknown, warning, obstacle };

  std::string name;
  State state;
  std::string detail;
  std::string fix = {};
};

// `root` is for tests.
std::vector<Requirement> examine_requirements(const Path& root, const std::string& release);

// Empty unless ib_core is that of MLNX_OFED or DOCA, which replace the kernel's RDMA modules.
std::optional<Requirement> examine_ofed(const Path& root, const std::string& release,
                                        bool has_types);

// Each throws, with the remedy, if this process or kernel cannot record.
void check_privileges();
void check_kernel(const Path& root = "/", bool needs_btf = true);

}  // namespace rdmatrace
