// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What --test and --baseline make of the findings, and the row of each test run.
#pragma once

#include <span>

#include "analyzers/model/model.h"
#include "analyzers/options.h"
#include "analyzers/report.h"

namespace rdmatrace {

// A finding in a trace without tests, such as a target's, goes with the test on a related machine.
void assign_runs(std::vector<Finding>& findings, std::span<const Model* const> models,
                 std::span<const Clock> clocks);

// Drops the findings of other tests, and marks those that the baseline has.
void sort_by_test(std::vector<Finding>& findings, std::span<const Model* const> models,
                  const CheckOptions& options);

// Whether an operation in that trace is part of what --test names.
bool is_selected(const Timing& timing, std::span<const Model* const> models,
                 std::span<const Clock> clocks, const CheckOptions& options);

// Fills in the report's `tests`, and the tests of its findings.
void list_tests(Report& report, std::span<const Model* const> models, const CheckOptions& options);

}  // namespace rdmatrace
