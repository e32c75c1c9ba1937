// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzers/options.h"
#include "loader/probes/probe_options.h"

namespace rdmatrace {

struct RecordOptions {
  std::string output = "trace.bin";
  std::optional<Duration> duration;
  ProbeOptions probes;
  uint64_t max_size = 0;  // 0: no limit
  unsigned repeat = 1;
  std::set<std::string> stop_on;
  std::set<std::string> fail_on;
  Duration grace = std::chrono::seconds(60);
  CheckOptions checks;
  std::vector<std::string> command;
};

// Throws if they contradict each other.
void check_record_options(const RecordOptions& options);
int record(const RecordOptions& options);

}  // namespace rdmatrace
