// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>

namespace rdmatrace {

// Text that survives a mail: plain ASCII, at most 72 columns.
class MailText {
 public:
  static constexpr size_t kWidth = 72;

  // Wraps at spaces. The first line starts with `lead`, the others with `indent` spaces.
  void paragraph(std::string_view lead, std::string_view text, size_t indent);
  // For quoted log lines, which must stay whole.
  void verbatim(std::string_view line);
  void blank() { text_ += '\n'; }
  // Colours the next `length` characters that are written.
  void colour_next(size_t length, std::string_view code);

  const std::string& str() const { return text_; }

 private:
  void line(std::string text);

  std::string text_;
  size_t colour_length_ = 0;
  std::string_view colour_;
};

}  // namespace rdmatrace
