// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzers/options.h"

namespace rdmatrace {

struct RecordOptions {
  std::string output = "trace.bin";
  std::optional<Duration> duration;
  bool io = false;
  size_t ring_size = size_t{8} << 20;
  unsigned max_active = 1024;
  std::string btf;
  CheckOptions checks;
  std::vector<std::string> command;
};

int record(const RecordOptions& options);

}  // namespace rdmatrace
