// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/entries.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "logs/pieces.h"

namespace rdmatrace {
namespace {

// "target:", "=== host ===", "Here is the client log:", "# dmesg | grep rdma"
bool is_heading(std::string_view line) {
  static const auto sides = split("host target client server initiator machine node", " ");
  const std::string lower = lower_case(trim(line));
  if (lower.empty() || lower.size() > 80) return false;
  for (const std::string_view command : {"# dmesg", "$ dmesg", "#dmesg", "# journalctl"}) {
    if (contains(lower, command)) return true;
  }
  const auto words = split(lower, " \t:=#*-[]()',0123456789");
  const auto has = [&](std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
  };
  const bool set_off =
      lower.ends_with(':') || words.size() == 1 || lower.find_first_of("=#*-") == 0;
  return set_off && words.size() <= 5 && !has("then") && !has("later") && !has("now") &&
         std::any_of(sides.begin(), sides.end(), has);
}

// What people and /dev/kmsg put between a log's lines.
bool is_aside(std::string_view line) {
  static const auto starts = split("^ .. [.. [snip <snip <- -- ``` SUBSYSTEM= DEVICE=", " ");
  line = trim(line);
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return line.starts_with(start); });
}

// A line that is unknown, or that people write too, is the kernel's where this one calls for it.
bool announces(const Entry& entry, const Resemblance& next) {
  if (entry.kind == Message::Kind::dump_head) return next.kind == Message::Kind::dump_row;
  return is_cut(entry.prefix.text) ||
         (next.kind == Message::Kind::oops && entry.kind == Message::Kind::oops);
}

// Where people list stacks without stamps, an empty line is all that the splats' reader gets of
// what stood between them. But some mailers put one behind every line.
void add_apart(const Entry& entry, std::deque<Entry>& entries) {
  const auto is_frame = [](const Entry& one) { return one.kind == Message::Kind::frame; };
  const bool between_frames = !entries.empty() && is_frame(entry) && is_frame(entries.back());
  if (between_frames && entry.prefix.clock == LogClock::none &&
      (entry.gap == Entry::Gap::prose ||
       (entry.gap == Entry::Gap::blank && entries.back().gap == Entry::Gap::none))) {
    entries.push_back({entry.prefix, Message::Kind::other, entry.after_heading, {}, entry.depth});
    entries.back().prefix.text = "";
  }
  entries.push_back(entry);
}

// The lines between two empty ones.
class Block {
 public:
  Block(std::span<const Piece> pieces, const Wordings& wordings, LogText& text)
      : pieces_(pieces), wordings_(wordings), text_(text) {
    const bool stamped = std::any_of(pieces.begin(), pieces.end(),
                                     [](const Piece& piece) { return piece.prefix.has_value(); });
    for (const Piece& piece : pieces) {
      if (stamped ? piece.prefix.has_value() : contains(trim(piece.line.text), " "))
        width_ = std::max(width_, piece.line.text.size());
    }
    wrapped_ = width_ >= 40 && width_ <= (stamped ? 100 : 80);
  }

  // A mailer breaks lines at blanks, and a terminal anywhere. The table tells which it was.
  void add_entries(std::deque<Entry>& entries, bool& after_heading) const {
    Reading reading = read(false, after_heading);
    if (may_be_cut()) {
      Reading cut = read(true, after_heading);
      constexpr size_t kTerminal = 80;
      if (cut.weight + (width_ == kTerminal ? 1 : 0) > reading.weight) reading = std::move(cut);
    }
    after_heading = reading.after_heading;
    for (const Entry& entry : reading.entries) add_apart(entry, entries);
  }

 private:
  static constexpr size_t kMostPieces = 8;

  struct Reading {
    std::vector<Entry> entries;
    size_t weight = 0;
    bool after_heading = false;
  };
  struct Joined {
    std::string text;
    size_t end;  // behind its last piece
    Resemblance like;
  };

  bool is_bare(size_t at) const { return at < pieces_.size() && !pieces_[at].prefix; }
  bool is_full(size_t at) const { return pieces_[at].line.text.size() == width_; }

  bool may_be_cut() const {
    size_t full = 0;
    size_t others = 0;
    for (size_t at = 0; at < pieces_.size(); ++at) {
      if (pieces_[at].prefix && is_bare(at + 1)) ++(is_full(at) ? full : others);
    }
    return full > 2 * others;
  }

  void append(Joined& joined) const {
    const bool in_word = joined.text.size() > 1 && joined.text.ends_with('-') &&
                         joined.text[joined.text.size() - 2] != ' ';
    if (!joined.text.empty() && !in_word) joined.text += ' ';
    joined.text += without_remark(pieces_[joined.end++].line.text);
    joined.like = wordings_.resemblance(joined.text);
  }

  // Takes further pieces for as long as they may complete a wording, and keeps the best.
  Joined complete(size_t at, bool look_ahead) const {
    Joined best{std::string(without_remark(pieces_[at].text())), at + 1, {}};
    best.like = wordings_.resemblance(best.text);
    for (Joined longer = best; (longer.like.unfinished || longer.text.empty()) &&
                               longer.end - at < kMostPieces && is_bare(longer.end) &&
                               !is_aside(pieces_[longer.end].line.text) &&
                               !(best.like.kind == Message::Kind::frame && is_frame(longer.end)) &&
                               !(look_ahead && starts_a_line(longer.end));) {
      append(longer);
      if (longer.like.weight > best.like.weight) best = longer;
    }
    return best;
  }

  // Some begin with a bracket, as the module of the frame before them would.
  bool is_frame(size_t at) const {
    return wordings_.resemblance(trim(pieces_[at].line.text)).kind == Message::Kind::frame;
  }

  // A function with its offset may as well be the end of a longer line.
  bool starts_a_line(size_t at) const {
    const Resemblance like = complete(at, false).like;
    return like.kind != Message::Kind::other && like.kind != Message::Kind::frame;
  }

  // Where no wording tells the end of a line: a mailer moves only the words that do not fit.
  bool was_pushed_down(size_t at) const {
    if (!wrapped_ || !is_bare(at) || pieces_[at].line.depth > pieces_[at - 1].line.depth)
      return false;
    const std::string_view line = trim(pieces_[at].line.text);
    const size_t word = std::min(line.find(' '), line.size());
    return pieces_[at - 1].line.text.size() + 1 + word > width_ && !is_aside(line) &&
           !is_heading(line) && !starts_a_line(at);
  }

  Joined join(size_t at, bool cut) const {
    if (cut) {
      Joined joined{std::string(pieces_[at].text()), at + 1, {}};
      while (is_full(joined.end - 1) && is_bare(joined.end) && joined.text.size() < kMaxLogLine)
        joined.text += pieces_[joined.end++].line.text;
      joined.text = std::string(without_remark(joined.text));
      joined.like = wordings_.resemblance(joined.text);
      return joined;
    }
    Joined joined = complete(at, true);
    const auto is_open = [&] {
      // Nothing follows a place in the code but its module.
      if (joined.like.kind != Message::Kind::other && contains(joined.text, "+0x") &&
          is_bare(joined.end))
        return !joined.text.ends_with(']') && !is_frame(joined.end) &&
               trim(pieces_[joined.end].line.text).starts_with('[');
      // The heading of a stack.
      if (joined.like.kind == Message::Kind::splat_part && joined.text.ends_with(':') &&
          !joined.text.ends_with(" at:"))
        return false;
      const bool unknown = joined.like.kind == Message::Kind::other;
      return unknown ? pieces_[at].prefix.has_value() : joined.like.open_ended;
    };
    while (is_open() && joined.text.size() < kMaxLogLine / 4 && was_pushed_down(joined.end))
      append(joined);
    return joined;
  }

  Reading read(bool cut, bool after_heading) const {
    Reading reading{{}, 0, after_heading};
    Entry::Gap gap = Entry::Gap::blank;
    for (size_t at = 0; at < pieces_.size();) {
      const Piece& piece = pieces_[at];
      Joined joined = join(at, cut);
      const Entry* last = reading.entries.empty() ? nullptr : &reading.entries.back();
      if (!piece.prefix &&
          !(gap == Entry::Gap::none && last != nullptr && announces(*last, joined.like) &&
            !is_aside(joined.text)) &&
          (joined.like.kind == Message::Kind::other || joined.like.vague)) {
        reading.after_heading |= is_heading(piece.line.text);
        if (trim(piece.line.text).ends_with(':')) gap = Entry::Gap::prose;
        ++at;
        continue;
      }
      at = joined.end;
      Prefix prefix = piece.prefix.value_or(Prefix());
      // Only the first of a message's lines has a stamp.
      if (!piece.prefix && last != nullptr && !is_telling(joined.like.kind)) {
        prefix = last->prefix;
        if (prefix.form != Prefix::Form::absolute)
          std::tie(prefix.form, prefix.time) = std::pair(Prefix::Form::step, Duration());
      }
      if (prefix.foreign) continue;
      reading.weight += joined.like.weight;
      if (prefix.escaped && contains(joined.text, "\\")) {
        joined.text = std::string(trim(unescape(joined.text)));
        joined.like = wordings_.resemblance(joined.text);
      }
      const size_t place = piece.text().find(joined.text);
      prefix.text = place != std::string_view::npos
                        ? piece.text().substr(place, joined.text.size())
                        : std::string_view(text_.mended.emplace_back(std::move(joined.text)));
      reading.entries.push_back(
          {prefix, joined.like.kind, std::exchange(reading.after_heading, false),
           std::exchange(gap, Entry::Gap::none), static_cast<uint32_t>(piece.line.depth)});
    }
    return reading;
  }

  std::span<const Piece> pieces_;
  const Wordings& wordings_;
  LogText& text_;
  size_t width_ = 0;
  bool wrapped_ = false;
};

}  // namespace

std::deque<Entry> find_entries(LogText& text, const Wordings& wordings) {
  std::deque<Entry> entries;
  std::vector<Piece> pieces;
  bool after_heading = false;
  const auto end_block = [&] {
    Block(pieces, wordings, text).add_entries(entries, after_heading);
    pieces.clear();
  };
  PieceReader reader(wordings);
  for (std::string_view rest = text.plain; !rest.empty();) {
    TextLine line = unquote(take_line(rest));
    if (line.text.size() > kMaxLogLine) line.text = "";
    const std::string_view ahead = rest.substr(0, kMaxLogLine);
    const Piece piece = reader.read(line, unquote(ahead.substr(0, ahead.find('\n'))).text);
    if (trim(line.text).empty()) {
      end_block();
      continue;
    }
    pieces.push_back(piece);
    // Enough to tell the width; a whole file of pieces would take too much memory.
    constexpr size_t kLongBlock = 4096;
    if (pieces.size() > kLongBlock && pieces.back().prefix) {
      const Piece first = pieces.back();
      pieces.pop_back();
      end_block();
      pieces.push_back(first);
    }
  }
  end_block();
  return entries;
}

}  // namespace rdmatrace
