// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/transfer_encoding.h"

#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/strings.h"
#include "logs/text.h"

namespace rdmatrace {
namespace {

using Paragraph = std::span<const std::string_view>;

bool has_start(std::string_view text, std::string_view start) {
  return text.size() >= start.size() && strncasecmp(text.data(), start.data(), start.size()) == 0;
}

std::optional<uint8_t> escaped_byte(std::string_view text) {
  return text.size() < 3 ? std::nullopt : parse_number<uint8_t>(text.substr(1, 2), 16);
}

// "ret=16770" could be an escape too. So without a header it takes one that only a mailer writes.
bool is_quoted_printable(Paragraph lines, bool declared) {
  constexpr size_t kFullLine = 70;
  bool telling = declared;
  for (const std::string_view line : lines) {
    for (size_t at = line.find('='); at != std::string_view::npos; at = line.find('=', at + 1)) {
      const std::string_view rest = line.substr(at);
      if (rest == "=") {
        telling |= line.size() >= kFullLine || line.ends_with(" =");
      } else if (escaped_byte(rest)) {
        telling |= rest == "=20" || rest == "=0D" || rest.starts_with("=3D") ||
                   rest.starts_with("=C2=A0") || rest.starts_with("=1B[");
      } else {
        return false;
      }
    }
  }
  return telling;
}

void append_quoted_printable(Paragraph lines, std::string& out) {
  std::string_view quote;
  bool continued = false;
  for (std::string_view line : lines) {
    // A reply may have quoted the text without decoding it.
    if (!continued) {
      quote = line.substr(0, line.size() - unquote(line).text.size());
    } else if (line.starts_with(quote)) {
      line.remove_prefix(quote.size());
    }
    continued = line.ends_with('=');
    if (continued) line.remove_suffix(1);
    while (!line.empty()) {
      const auto byte = line[0] == '=' ? escaped_byte(line) : std::nullopt;
      out += byte ? static_cast<char>(*byte) : line[0];
      line.remove_prefix(byte ? 3 : 1);
    }
    if (!continued) out += '\n';
  }
  if (continued) out += '\n';
}

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

// Returns the number of lines used; a boundary may follow them directly.
size_t append_base64(Paragraph lines, std::string& out) {
  uint32_t bits = 0;
  unsigned count = 0;
  size_t used = 0;
  for (; used < lines.size() &&
         lines[used].find_first_not_of(kBase64Digits) == std::string_view::npos;
       ++used) {
    for (const char digit : lines[used].substr(0, lines[used].find('='))) {
      bits = bits << 6 | kBase64Digits.find(digit);
      count += 6;
      if (count < 8) continue;
      count -= 8;
      out += static_cast<char>(bits >> count);
    }
  }
  if (used != 0) out += '\n';
  return used;
}

}  // namespace

std::string undo_transfer_encoding(std::string_view text) {
  constexpr std::string_view kHeader = "Content-Transfer-Encoding:";
  const std::vector<std::string_view> lines = lines_of(text);
  std::string out;
  out.reserve(text.size());
  std::string_view declared;
  for (auto first = lines.begin(); first != lines.end();) {
    const auto end = std::find(first + 1, lines.end(), "");
    if (first->empty()) {
      out += '\n';
      ++first;
    }
    Paragraph paragraph(first, end);
    first = end;
    if (has_start(declared, "base64")) paragraph = paragraph.subspan(append_base64(paragraph, out));
    if (is_quoted_printable(paragraph, has_start(declared, "quoted-printable"))) {
      append_quoted_printable(paragraph, out);
    } else {
      for (const std::string_view line : paragraph) out.append(line).push_back('\n');
    }
    for (const std::string_view line : paragraph) {
      if (line.starts_with("From ")) declared = {};
      if (has_start(line, kHeader)) declared = trim(line.substr(kHeader.size()));
    }
  }
  return out;
}

}  // namespace rdmatrace
