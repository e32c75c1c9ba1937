// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/forms/quoted_printable.h"

#include <algorithm>

#include "base/strings.h"
#include "logs/forms/mail.h"
#include "logs/text.h"

namespace rdmatrace {
namespace {

// "ret=16770" could be an escape too. So it takes one that only a mailer writes.
bool is_quoted_printable(std::string_view paragraph) {
  constexpr size_t kFullLine = 70;
  bool telling = false;
  while (!paragraph.empty()) {
    const std::string_view line = take_line(paragraph);
    for (size_t at = line.find('='); at != std::string_view::npos; at = line.find('=', at + 1)) {
      const std::string_view rest = line.substr(at);
      if (rest == "=") {
        telling |= line.size() >= kFullLine || line.ends_with(" =");
      } else if (rest.size() >= 3 && parse_number<uint8_t>(rest.substr(1, 2), 16)) {
        telling |= rest == "=20" || rest == "=0D" || rest.starts_with("=3D") ||
                   rest.starts_with("=C2=A0") || rest.starts_with("=1B[");
      } else {
        return false;
      }
    }
  }
  return telling;
}

// A reply has also quoted the lines that only continue another.
std::string without_inner_quotes(std::string_view paragraph) {
  std::string plain;
  std::string_view quote;
  for (bool continued = false; !paragraph.empty();) {
    std::string_view line = take_line(paragraph);
    if (!continued) {
      quote = line.substr(0, line.size() - unquote(line).text.size());
    } else if (line.starts_with(quote)) {
      line.remove_prefix(quote.size());
    }
    continued = line.ends_with('=');
    plain.append(line).push_back('\n');
  }
  return plain;
}

}  // namespace

void undo_pasted_quoted_printable(std::string& text) {
  std::string plain;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find("\n\n", at), text.size() - 1) + 1;
    const std::string_view paragraph = std::string_view(text).substr(at, end - at);
    if (is_quoted_printable(paragraph)) {
      plain.append(text, copied, at - copied);
      plain += decode_quoted_printable(without_inner_quotes(paragraph));
      copied = end;
    }
    at = end;
  }
  if (copied != 0) text = std::move(plain.append(text, copied));
}

}  // namespace rdmatrace
