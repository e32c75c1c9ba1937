// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/pattern.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Takes the literal off the text.
Match take_literal(std::string_view literal, std::string_view& text) {
  size_t at = 0;
  for (const char wanted : literal) {
    const bool ended = at == text.size();
    if (wanted == '$') {
      if (!ended && !is_blank(text[at])) return Match::no;
    } else if (ended) {
      return Match::unfinished;
    } else if (wanted == ' ' ? !is_blank(text[at]) : text[at] != wanted) {
      return Match::no;
    } else {
      for (++at; wanted == ' ' && at < text.size() && is_blank(text[at]);) ++at;
    }
  }
  text.remove_prefix(at);
  return Match::yes;
}

// A brace of its own can only be its end.
std::string_view first_literal(std::string_view pattern) {
  const size_t brace = std::min(pattern.find('{'), pattern.size());
  return pattern.substr(0, brace + (pattern.substr(brace).starts_with("{{") ? 1 : 0));
}

size_t number_length(std::string_view text) {
  const bool hex = text.starts_with("0x");
  const size_t first = hex ? 2 : text.starts_with('-') ? 1 : 0;
  const size_t end =
      std::min(text.find_first_not_of(hex ? "0123456789abcdef" : "0123456789", first), text.size());
  return end == first ? 0 : end;
}

// The shortest capture that the literal follows.
Match find_capture(char type, std::string_view literal, std::string_view text, size_t& length) {
  if (type == 'd') {
    length = number_length(text);
    return length != 0 ? Match::yes : text.empty() ? Match::unfinished : Match::no;
  }
  const size_t most = type == 'w' ? std::min(text.find(' '), text.size()) : text.size();
  if (text.empty()) return literal.empty() && type != 'w' ? Match::yes : Match::unfinished;
  for (length = literal.empty() ? most : type == 'w' ? 1 : 0; length <= most; ++length) {
    if (!literal.empty() && length < text.size() && literal[0] != ' ' && text[length] != literal[0])
      continue;
    std::string_view rest = text.substr(length);
    if (const Match match = take_literal(literal, rest); match != Match::no) return match;
  }
  return Match::no;
}

}  // namespace

std::string_view longest_word(std::string_view pattern) {
  std::string_view longest;
  for (const std::string_view piece : split(pattern, "{")) {
    const bool has_capture = piece.data() != pattern.data();
    for (const std::string_view word :
         split(piece.substr(has_capture ? piece.find('}') + 1 : 0), " $"))
      longest = word.size() > longest.size() ? word : longest;
  }
  return longest;
}

Match match_pattern(std::string_view pattern, std::string_view text,
                    std::map<std::string, std::string>* values) {
  if (!text.empty() && pattern[0] != '{' && pattern[0] != text[0]) return Match::no;
  for (;;) {
    const std::string_view literal = first_literal(pattern);
    if (const Match match = take_literal(literal, text); match != Match::yes) return match;
    pattern.remove_prefix(literal.size() + (literal.ends_with('{') ? 1 : 0));
    if (pattern.empty()) return Match::yes;
    const size_t close = pattern.find('}');
    std::string_view name = pattern.substr(1, close - 1);
    pattern.remove_prefix(close + 1);
    const char type = name.size() >= 2 && name[name.size() - 2] == ':' ? name.back() : '*';
    if (type != '*') name.remove_suffix(2);
    size_t length = 0;
    const Match match = find_capture(type, first_literal(pattern), text, length);
    if (match != Match::yes) return match;
    if (values != nullptr && !name.empty()) (*values)[std::string(name)] = text.substr(0, length);
    text.remove_prefix(length);
  }
}

}  // namespace rdmatrace
