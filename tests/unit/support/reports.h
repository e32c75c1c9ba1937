// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

std::string dump(const Events& events, bool json, const std::string& file = "");
void expect_fit_for_mail(const Report& report);

}  // namespace rdmatrace::test
