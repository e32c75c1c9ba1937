// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/status/status.h"

namespace rdmatrace {

// One line.
std::string status_json(const Status& status);

}  // namespace rdmatrace
