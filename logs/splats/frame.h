// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmatrace {

// One line of a kernel stack. What the line does not tell is empty or 0.
struct Frame {
  std::string function;  // with what the compiler has added, such as .isra.0
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string module = {};
  std::string file = {};
  uint32_t line = 0;
  bool inlined = false;
  bool guessed = false;  // found on the stack, but not by the unwinder

  // As in the source.
  std::string_view name() const { return std::string_view(function).substr(0, function.find('.')); }
  // Whether the name starts with one of these, which blanks separate. Leading _ do not count.
  bool starts_like(std::string_view starts) const;
  // As the kernel prints it, and then its place in the source.
  std::string text() const;
  bool operator==(const Frame&) const = default;
};
using Frames = std::vector<Frame>;

// In the forms of amd64, arm64, ppc64 and s390, of /proc/PID/stack and of kmemleak, and as
// decode_stacktrace.sh and syzkaller rewrite them.
std::optional<Frame> parse_frame(std::string_view text);

// The innermost that starts like one of these; null if there is none.
const Frame* find_frame(const Frames& frames, std::string_view starts);

}  // namespace rdmatrace
