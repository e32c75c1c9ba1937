// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <chrono>
#include <string_view>

namespace rdmatrace {

using Duration = std::chrono::nanoseconds;
// Since the traced machine booted.
using Time = std::chrono::nanoseconds;

// The kernel's own CLOCK_MONOTONIC, as BPF reads it, also from inside a time namespace.
Time monotonic_now();
// How far that namespace's clock is ahead, from the text of /proc/self/timens_offsets.
Duration monotonic_offset(std::string_view offsets);

}  // namespace rdmatrace
