// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <vector>

#include "cli/reading/selection.h"

namespace rdmatrace {

struct DumpOptions {
  std::vector<std::string> files;
  bool json = false;
  std::optional<uint32_t> qp_num;
  std::string qp_device;  // empty for any
  std::optional<uint32_t> rkey;
  Selection selection;
};

int dump(const DumpOptions& options);

}  // namespace rdmatrace
