// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/comparing/comparison.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

Comparison compare_events(const Events& good, const Events& bad);

}  // namespace rdmatrace::test
