// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "base/time.h"

namespace rdmatrace {

struct ProbeOptions {
  bool io = false;
  bool light = false;
  bool pin_modules = false;
  // How often the latencies are read. Requests are timed unless it is 0; --io needs that.
  Duration round{};
  size_t ring_size = size_t{8} << 20;
  // The kernel's default loses returns as soon as a few calls sleep at once.
  unsigned max_active = 1024;
  // Types for a kernel or modules that carry none; see KernelTypes.
  std::string btf = {};
  std::string debuginfo = {};
};

}  // namespace rdmatrace
