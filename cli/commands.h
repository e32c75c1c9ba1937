// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands and their options. Each returns its exit code, or throws an Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzers/options.h"

namespace rdmatrace {

// `git bisect run` skips a commit on 125.
constexpr int kRecordFailed = 125;
constexpr int kCannotAnalyze = 2;

struct RecordOptions {
  std::string output = "trace.bin";
  std::optional<Duration> duration;
  bool io = false;
  size_t ring_size = size_t{8} << 20;
  unsigned max_active = 1024;
  CheckOptions checks;
  std::vector<std::string> command;
};

struct AnalyzeOptions {
  std::vector<std::string> files;
  bool json = false;
  CheckOptions checks;
};

struct DumpOptions {
  std::vector<std::string> files;
  bool json = false;
  std::optional<uint32_t> qp_num;
  std::optional<uint32_t> rkey;
  std::optional<Duration> since;
  std::optional<Duration> until;
};

int record(const RecordOptions& options);
int analyze(const AnalyzeOptions& options);
int dump(const DumpOptions& options);

}  // namespace rdmatrace
