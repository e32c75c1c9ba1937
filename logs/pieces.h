// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells the kernel's part of each line from what a prompt, a relay or a markup put around it.
#pragma once

#include "logs/prefix.h"
#include "logs/text.h"

namespace rdmatrace {

// A line of the file, which may be only a part of one of the kernel's.
struct Piece {
  TextLine line;
  std::optional<Prefix> prefix;

  std::string_view text() const { return prefix ? prefix->text : line.text; }
};

class PieceReader {
 public:
  explicit PieceReader(const Wordings& wordings) : wordings_(wordings) {}

  // Takes the lines in their order, also the empty ones.
  Piece read(TextLine line, std::string_view next);

 private:
  std::optional<Prefix> stamp_within(Piece& piece, std::string_view next) const;

  const Wordings& wordings_;
  Piece previous_;
  std::optional<Prefix> last_stamp_;  // of the kernel's own
};

// Without what a person wrote behind an arrow.
std::string_view without_remark(std::string_view text);
// A warning's own message follows, in any wording.
bool is_cut(std::string_view text);

}  // namespace rdmatrace
