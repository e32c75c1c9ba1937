// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Joining chunks of different traces into one, without unpacking them.
#pragma once

#include <cstdint>
#include <span>

namespace rdmatrace {

// Numbers the whole chunks at the start of `bytes` from `sequence` on, and advances that. Returns
// the bytes that they take up.
size_t renumber_chunks(std::span<char> bytes, uint64_t& sequence);

}  // namespace rdmatrace
