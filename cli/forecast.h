// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the checks would make of a machine, before anything is recorded.
#pragma once

#include "loader/kernel/survey.h"

namespace rdmatrace {

struct CheckForecast {
  enum class Status { runs, rxe_only, unsure, cannot_run };

  std::string kind;
  Status status;
  std::string reason = {};
};

// As if no obstacle stood in the way of recording.
std::vector<CheckForecast> forecast_checks(const Survey& survey);

}  // namespace rdmatrace
