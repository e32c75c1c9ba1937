// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/splats/frame.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

bool is_symbol(std::string_view word) {
  return !word.empty() && (word[0] > '9' || word[0] == '.') &&
         std::all_of(word.begin(), word.end(), [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                  c == '_' || c == '.';
         });
}

// "drivers/a/b.c:12"
bool take_source(std::string_view word, Frame& frame) {
  const size_t colon = word.rfind(':');
  const std::string_view file = word.substr(0, colon);
  const auto line = parse_number<uint32_t>(word.substr(colon + 1));
  if (!line || !(file.ends_with(".c") || file.ends_with(".h") || file.ends_with(".S")))
    return false;
  // Of inlined code, the outermost place comes last.
  frame.file = file.substr(file.starts_with("./") ? 2 : 0);
  frame.line = *line;
  return true;
}

// "name+0x1/0x2"
bool take_symbol(std::string_view word, Frame& frame) {
  const size_t plus = std::min(word.find("+0x"), word.size());
  if (!is_symbol(word.substr(0, plus))) return false;
  // ppc64's first ABI puts a dot before the name.
  frame.function = word.substr(0, plus).substr(word[0] == '.' ? 1 : 0);
  const auto numbers = split(word.substr(plus), "+/x");
  if (numbers.size() >= 2) frame.offset = parse_number<uint64_t>(numbers[1], 16).value_or(0);
  if (numbers.size() >= 4) frame.size = parse_number<uint64_t>(numbers[3], 16).value_or(0);
  return true;
}

}  // namespace

bool Frame::starts_like(std::string_view starts) const {
  const std::string_view bare =
      std::string_view(function).substr(std::min(function.find_first_not_of('_'), function.size()));
  for (size_t at = 0; at < starts.size();) {
    const size_t end = std::min(starts.find(' ', at), starts.size());
    if (end != at && bare.starts_with(starts.substr(at, end - at))) return true;
    at = end + 1;
  }
  return false;
}

std::string Frame::text() const {
  std::string all = (guessed ? "? " : "") + function;
  if (size != 0) all += fmt::format("+{:#x}/{:#x}", offset, size);
  if (!module.empty()) all += " [" + module + "]";
  if (!file.empty()) all += fmt::format(" {}:{}", file, line);
  return inlined ? all + " (inlined)" : all;
}

std::optional<Frame> parse_frame(std::string_view text) {
  Frame frame;
  bool has_offset = false;
  for (const std::string_view word : split(text, " \t(),")) {
    const bool bracket = word.starts_with('[');
    const std::string_view inside = bracket ? word.substr(1, word.find(']') - 1) : word;
    if (frame.function.empty()) {
      frame.guessed |= word == "?";
      if (bracket || word == "?") continue;
      if (!take_symbol(word, frame)) return std::nullopt;
      has_offset = contains(word, "+0x");
    } else if (word == "[inline]") {
      frame.inlined = true;
    } else if (word == "unreliable") {
      frame.guessed = true;
    } else if (!take_source(word, frame) && frame.module.empty() && is_symbol(inside) &&
               (bracket || (!has_offset && frame.line != 0 && word != "discriminator"))) {
      frame.module = inside;
    }
  }
  return has_offset || frame.line != 0 ? std::optional(frame) : std::nullopt;
}

const Frame* find_frame(const Frames& frames, std::string_view starts) {
  const auto found = std::find_if(frames.begin(), frames.end(),
                                  [&](const Frame& frame) { return frame.starts_like(starts); });
  return found == frames.end() ? nullptr : &*found;
}

}  // namespace rdmatrace
