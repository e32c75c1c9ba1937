// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <vector>

#include "analyzers/report.h"
#include "analyzers/timeline/timeline.h"

namespace rdmatrace {

// One page that needs no other file and no network. There is a timeline for each of the traces.
std::string html_report(Report report, const std::vector<Timeline>& timelines);

}  // namespace rdmatrace
