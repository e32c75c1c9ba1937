// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "analyzers/comparing/comparison.h"

namespace rdmatrace {

// Described by docs/compare.schema.json. Keys may be added, but never removed or changed.
std::string comparison_json(const Comparison& comparison);

}  // namespace rdmatrace
