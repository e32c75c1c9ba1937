// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// For the tests of what a recorder keeps.
#pragma once

#include "analyzers/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

Report verdicts_on(const Events& events);
Strings outline_of(const Report& report);
uint64_t events_accounted_for(const Events& events);
OwnedEvent noisy_line(Time time, uint32_t number);

}  // namespace rdmatrace::test
