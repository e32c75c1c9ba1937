// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <chrono>

namespace rdmatrace {

using Duration = std::chrono::nanoseconds;
// Since the traced machine booted.
using Time = std::chrono::nanoseconds;

}  // namespace rdmatrace
