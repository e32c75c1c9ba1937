// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "analyzers/options.h"

namespace rdmatrace {

struct CompareOptions {
  std::string good;
  std::string bad;
  bool json = false;
  CheckOptions checks;
};

int compare(const CompareOptions& options);

}  // namespace rdmatrace
