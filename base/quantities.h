// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Durations and sizes as people type them.
#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"

namespace rdmatrace {

// "500ms", "1.5s", "2m", "1h"; a bare number is seconds.
Duration parse_duration(const std::string& text);
// "4096", "64K", "8M", "1G"
uint64_t parse_size(const std::string& text);

}  // namespace rdmatrace
