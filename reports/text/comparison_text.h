// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "analyzers/comparing/comparison.h"

namespace rdmatrace {

std::string comparison_text(const Comparison& comparison);

}  // namespace rdmatrace
