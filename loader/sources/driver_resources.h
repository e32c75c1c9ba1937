// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/probes/accounting.h"

namespace rdmatrace {

// Records the resource tables that drivers keep themselves: iw_cxgb4's `stats` in debugfs.
void post_driver_resources(const Path& root, rt_occasion occasion, const Post& post);

}  // namespace rdmatrace
