// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "analyzers/report.h"

namespace rdmatrace {

// Described by docs/report.schema.json. Keys may be added, but never removed or changed.
std::string json_report(const Report& report);
nlohmann::ordered_json report_object(const Report& report);

}  // namespace rdmatrace
