// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analyzers/report.h"

namespace rdmatrace {

std::string stage_key(rt_stage stage);
nlohmann::ordered_json figures_json(const LatencyFigures& figures);
// Each stage is null where it was not timed.
nlohmann::ordered_json stages_json(const StageFigures& stages);
nlohmann::ordered_json latency_json(const Report& report);
// Not rounded, since an adapter answers in microseconds.
double exact_seconds(Duration time);

}  // namespace rdmatrace
