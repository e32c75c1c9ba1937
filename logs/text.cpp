// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/text.h"

#include <fmt/format.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "logs/forms/html.h"
#include "logs/forms/quoted_printable.h"
#include "logs/forms/records.h"

namespace rdmatrace {
namespace {

// All of these work in place, since a log may be large.

// A serial line may end in "\r\r\n", and starts with zeroes after a power cut.
void unify_line_ends(std::string& text) {
  size_t size = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r') {
      while (text[at + 1] == '\r') ++at;
      if (text[at + 1] == '\n') ++at;
      text[size++] = '\n';
    } else if (text[at] != 0) {
      text[size++] = text[at];
    }
  }
  text.resize(size);
}

// The length of the terminal sequence that the text starts with.
size_t escape_length(std::string_view text) {
  size_t end = 1;
  if (text.starts_with("\033[")) {
    for (end = 2; end < text.size() && text[end] >= ' ' && text[end] < '@';) ++end;
  } else if (text.starts_with("\033(")) {
    end = 2;
  } else if (text.starts_with("\033]")) {
    end = text.find_first_of("\a\n\033", 2);
    if (end != std::string_view::npos && text[end] == '\033') return end;
  }
  return end >= text.size() ? text.size() : text[end] == '\n' ? end : end + 1;
}

// Web mailers keep runs of blanks by making them no-break spaces.
void remove_decoration(std::string& text) {
  size_t size = 0;
  for (std::string_view rest = text; !rest.empty();) {
    size_t length = 1;
    if (rest[0] == '\033') {
      length = escape_length(rest);
    } else if (rest[0] == '\xc2' && rest.starts_with("\xc2\xa0")) {
      text[size++] = ' ';
      length = 2;
    } else if (rest[0] == '\xef' && rest.starts_with("\xef\xbb\xbf")) {
      length = 3;
    } else {
      const bool lone = size == 0 || static_cast<uint8_t>(text[size - 1]) < 0x80;
      text[size++] = rest[0] == '\xa0' && lone ? ' ' : rest[0];
    }
    rest.remove_prefix(length);
  }
  text.resize(size);
}

}  // namespace

void insist_on_lines(std::string_view text, const std::string& name) {
  if (static_cast<size_t>(std::count(text.begin(), text.end(), '\n')) > kMaxLogLines) {
    throw Error(
        fmt::format("{} has more than {} lines, the most that a log may have", name, kMaxLogLines),
        "cut out the part that matters, with tail or `grep kernel:`");
  }
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string from_utf16(std::string bytes, const std::string& name) {
  if (!is_utf16(bytes)) return bytes;
  std::u16string units(bytes.size() / 2, 0);
  bytes.copy(reinterpret_cast<char*>(units.data()), 2 * units.size());
  if (units[0] != u'\ufeff') swab(bytes.data(), units.data(), 2 * std::ssize(units));
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    throw Error(name + " is UTF-16, but damaged", "save what is left: iconv -c -f UTF-16 -t UTF-8");
  }
}

std::string plain_text(std::string text, const std::string& name) {
  inline_binary_messages(text);
  unify_line_ends(text);
  insist_on_lines(text, name);
  undo_pasted_quoted_printable(text);
  if (is_html(text)) text = text_of_html(text, name);
  unify_line_ends(text);
  remove_decoration(text);
  flatten_records(text);
  insist_on_lines(text, name);
  return text;
}

// Some mailers put the author's initials before the mark, and some use a bar.
TextLine unquote(std::string_view line) {
  TextLine rest{line};
  for (;; ++rest.depth) {
    const size_t first = std::min(rest.text.find_first_not_of(" \t"), rest.text.size());
    size_t mark = first;
    while (mark < rest.text.size() && mark - first < 3 && rest.text[mark] >= 'A' &&
           rest.text[mark] <= 'Z')
      ++mark;
    if (mark == rest.text.size() ||
        (rest.text[mark] != '>' && (rest.text[mark] != '|' || mark != first)))
      return rest;
    rest.text.remove_prefix(mark + 1);
    if (rest.text.starts_with(' ')) rest.text.remove_prefix(1);
  }
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

}  // namespace rdmatrace
