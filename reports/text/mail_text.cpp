// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/mail_text.h"

#include <utility>

#include "traces/events/names.h"

namespace rdmatrace {

void MailText::colour_next(size_t length, std::string_view code) {
  colour_length_ = length;
  colour_ = code;
}

void MailText::line(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  if (const size_t length = std::exchange(colour_length_, 0)) {
    text.insert(std::min(length, text.size()), "\033[0m")
        .insert(0, "\033[" + std::string(colour_) + "m");
  }
  text_.append(text).append("\n");
}

void MailText::verbatim(std::string_view line_text) { line(printable(line_text)); }

void MailText::paragraph(std::string_view lead, std::string_view text, size_t indent) {
  const std::string safe = printable(text);
  std::string_view rest = safe;
  for (std::string start(lead);; start.assign(indent, ' ')) {
    const size_t room = kWidth - std::min(start.size(), kWidth - 1);
    if (rest.size() <= room) return line(start.append(rest));
    const size_t space = rest.rfind(' ', room);
    const size_t cut = space == std::string_view::npos || space == 0 ? room : space;
    line(start.append(rest.substr(0, cut)));
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ', cut)));
    if (rest.empty()) return;
  }
}

}  // namespace rdmatrace
