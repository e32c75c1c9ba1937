// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "cli/reading/selection.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {

Events cut_out(const std::string& path, const Selection& selection);

}  // namespace rdmatrace::test
