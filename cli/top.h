// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/probes/probe_options.h"

namespace rdmatrace {

struct TopOptions {
  bool once = false;
  bool json = false;
  Duration interval = std::chrono::seconds(1);
  ProbeOptions probes;
};

int top(TopOptions options);

}  // namespace rdmatrace
