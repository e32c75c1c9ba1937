// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

#include "analyzers/options.h"

namespace rdmatrace {

struct AnalyzeOptions {
  std::vector<std::string> files;
  bool json = false;
  std::string debuginfo;
  std::string html;  // where the page goes; empty for none
  CheckOptions checks;
};

int analyze(const AnalyzeOptions& options);

}  // namespace rdmatrace
