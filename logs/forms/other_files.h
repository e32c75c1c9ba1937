// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The files that people send, and that rdmatrace cannot read.
#pragma once

#include <optional>
#include <string_view>

namespace rdmatrace {

struct OtherFile {
  std::string_view what;
  std::string_view remedy;
  bool may_hold_a_log;
};

constexpr size_t kBytesThatTell = 4096;

// By its first bytes. Nothing if it may be text.
std::optional<OtherFile> identify_other_file(std::string_view start);

}  // namespace rdmatrace
