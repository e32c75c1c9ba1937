// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the checks, and asks what they found.
#pragma once

#include "analyzers/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

Report analyze(const Events& events, const CheckOptions& options = {});
// The story ends there, if it has not ended yet.
Report analyze(const Story& story);

// "found", "clean", or the reason why it was not checked.
std::string verdict(const Story& story, std::string_view kind);

const CheckResult& check_of(const Report& report, std::string_view kind);
Strings unchecked(const Story& story);
Finding only_finding(const Story& story, std::string_view kind);

// The named facts as JSON, joined by spaces.
std::string facts(const Finding& finding, std::string_view names);

Strings kinds_of(const std::vector<Finding>& findings);

}  // namespace rdmatrace::test
