// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "analyzers/report.h"

namespace rdmatrace {

std::string text_report(const Report& report, bool colour);

// For the live view.
std::string text_finding(const Finding& finding, bool colour);
std::string text_pinning(const std::string& module, const std::string& outcome);
std::string text_timing(const Timing& timing);

}  // namespace rdmatrace
