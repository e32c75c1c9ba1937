// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <vector>

#include "cli/reading/selection.h"

namespace rdmatrace {

struct ExportOptions {
  std::vector<std::string> files;
  std::string output;
  bool scrub = false;
  bool perfetto = false;
  Selection selection;
};

int export_traces(const ExportOptions& options);

}  // namespace rdmatrace
