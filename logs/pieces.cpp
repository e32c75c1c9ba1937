// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/pieces.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {
namespace {

// The kernel's own tags, such as </TASK>, are in capitals.
size_t closing_markup(std::string_view text) {
  static const auto marks = split(
      R"(`|<br>|<br/>|<br />|{code}|{noformat}|[/code]|[/quote]|^M|^M$|\n|\r|#012|#015)", "|");
  for (const std::string_view mark : marks) {
    if (text.ends_with(mark)) return mark.size();
  }
  if (!text.ends_with('>')) return 0;
  const size_t name = text.find_last_not_of("abcdefghijklmnopqrstuvwxyz", text.size() - 2);
  return name != std::string_view::npos && text.substr(0, name + 1).ends_with("</")
             ? text.size() - name + 1
             : 0;
}

// A line of nothing but markup stays, since it sets a log off from prose.
TextLine without_markup(TextLine line) {
  static const auto openings = split("` <pre> <code> <tt> {code} {noformat} [code]", " ");
  std::string_view text = trim(line.text);
  const size_t size = text.size();
  if (line.depth != 0 && text.ends_with(" |")) text = trim(text.substr(0, size - 1));
  while (const size_t mark = closing_markup(text)) text = trim(text.substr(0, text.size() - mark));
  for (auto mark = openings.begin(); mark != openings.end();) {
    const bool opens = text.starts_with(*mark);
    text.remove_prefix(opens ? mark->size() : 0);
    mark = opens ? openings.begin() : mark + 1;
  }
  if (!text.empty() && text.size() != size) line.text = text;
  return line;
}

// As in a list of strings, or in bold.
std::string_view without_closing_quote(std::string_view text, std::string_view before) {
  const size_t end = before.find_last_not_of("\"'*") + 1;
  const std::string_view quote = before.substr(end);
  const std::string_view bare = text.substr(0, text.find_last_not_of(", ") + 1);
  return !quote.empty() && bare.ends_with(quote) ? bare.substr(0, bare.size() - quote.size())
                                                 : text;
}

// A syslog names the sender behind its date, and grep and pdsh put a name and a colon first.
std::string_view sender_in(std::string_view before) {
  const std::optional<Prefix> date = parse_prefix(before);
  const auto words = split(date ? date->text : before, " \t");
  if (words.empty() || words[0].find_first_of("[]<>#$,") != std::string_view::npos) return {};
  if (date) return words[0].ends_with(':') ? std::string_view() : words[0];
  return words[0].ends_with(':') ? words[0].substr(0, words[0].find(':')) : std::string_view();
}

std::optional<Prefix> own_stamp(std::string_view line) {
  std::optional<Prefix> prefix = parse_prefix(line);
  if (prefix && prefix->clock == LogClock::boot) return prefix;
  std::string_view before;
  prefix = find_stamp(line, before);
  if (prefix) prefix->host = sender_in(before);
  return prefix;
}

}  // namespace

std::string_view without_remark(std::string_view text) {
  for (const std::string_view arrow : {" <-", " <=", " <<", "\t<"}) {
    text = text.substr(0, text.find(arrow));
  }
  return trim(text);
}

bool is_cut(std::string_view text) { return text.starts_with("------------[ cut here ]"); }

// Prose names stamps too. So the line must be one that we know, or fit in among its neighbours.
std::optional<Prefix> PieceReader::stamp_within(Piece& piece, std::string_view next) const {
  constexpr Duration kSlack = std::chrono::seconds(1);
  std::string_view before;
  std::optional<Prefix> stamp = find_stamp(piece.line.text, before);
  if (!stamp) return std::nullopt;
  stamp->text = without_closing_quote(stamp->text, before);
  stamp->nested = piece.prefix && piece.prefix->clock == LogClock::wall;
  const std::optional<Prefix> following = own_stamp(next);
  const bool follows = previous_.prefix && previous_.prefix->clock == stamp->clock;
  const bool precedes = following && following->clock == stamp->clock;
  const bool in_order = !last_stamp_ || stamp->form != Prefix::Form::absolute ||
                        stamp->time + kSlack >= last_stamp_->time;
  const bool fits = (follows || precedes) && in_order && !piece.line.text.ends_with(':');
  const Resemblance like = wordings_.resemblance(without_remark(stamp->text));
  if (!fits && like.kind == Message::Kind::other && !like.unfinished && !is_cut(previous_.text()) &&
      !(follows && previous_.prefix->time <= stamp->time))
    return std::nullopt;

  // "login:" before one line names no machine.
  stamp->host = sender_in(before);
  const bool among_named =
      (follows && !previous_.prefix->host.empty()) || (precedes && !following->host.empty());
  if ((follows || precedes) && !among_named) stamp->host = {};
  if (follows && stamp->host.empty()) stamp->host = previous_.prefix->host;
  return stamp;
}

Piece PieceReader::read(TextLine line, std::string_view next) {
  Piece piece{without_markup(line), {}};
  piece.prefix = parse_prefix(piece.line.text);
  const bool has_own =
      piece.prefix && (piece.prefix->clock == LogClock::boot || piece.prefix->nested);
  const std::optional<Prefix> stamp = has_own ? std::nullopt : stamp_within(piece, next);
  if (stamp) piece.prefix = stamp;
  // A terminal dates the further lines of a message too, which the kernel leaves without a stamp.
  const bool only_dated = piece.prefix && !has_own && !stamp && !piece.prefix->foreign &&
                          piece.prefix->clock == LogClock::wall;
  if (only_dated && last_stamp_ && last_stamp_->nested && piece.prefix->host == last_stamp_->host)
    piece = {{piece.prefix->text, line.depth}, {}};
  if (has_own || stamp) last_stamp_ = piece.prefix;
  if (trim(line.text).empty() && last_stamp_) last_stamp_->nested = false;
  return previous_ = piece;
}

}  // namespace rdmatrace
