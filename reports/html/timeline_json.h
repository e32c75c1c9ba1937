// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analyzers/findings/finding.h"
#include "analyzers/timeline/timeline.h"

namespace rdmatrace {

// As reports/html/page/data.js reads it. Times are microseconds since the trace's start.
nlohmann::ordered_json timeline_json(const Timeline& timeline);

int64_t microseconds(Duration time);

}  // namespace rdmatrace
