// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The lines of the kernel log that we know.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "logs/message.h"

namespace rdmatrace {

struct Wording {
  enum Mark {
    any,  // other transports have it too
    rdma,
    vague,  // people write such lines too
  };

  Message::Kind kind;
  std::string_view pattern;  // as in pattern.h
  Mark mark = any;
  std::string_view implied = {};  // values, as NAME=VALUE,...
};

// A wording holds from Linux 5.10 to 7.2 unless its comment says otherwise.
struct WordingTable {
  std::span<const Wording> rows = {};
  // Separated by '|'. A line with one of them is worth quoting, even if no wording fits.
  std::string_view words = {};
  // A line that captures {instance} is about the session of this name and that number, which
  // belongs to this module.
  std::string_view session_prefix = {};
  std::string_view session_module = {};
  // How its other lines start: they say nothing that we know, but whom they are about.
  std::array<std::string_view, 2> subjects = {};
  // Patterns of its lines that give something away, which they capture as {nqn}, {host}, {path} or
  // {serial}. A second of a sort has a digit behind.
  std::span<const std::string_view> names = {};
};

// What the tables make of some text, which may be prose or a part of a line.
struct Resemblance {
  Message::Kind kind = Message::Kind::other;
  size_t weight = 0;        // more for a longer wording
  bool unfinished = false;  // a wording would go on where the text ends
  bool open_ended = false;  // its wording does not tell where the line ends
  bool vague = false;       // people write such lines too
};

// The first wording that matches counts. Those of the kernel's core come last.
class Wordings {
 public:
  Wordings();
  void add(std::string_view source, const WordingTable& table);

  // Fills in what the wording tells.
  void recognize(Message& message) const;
  Resemblance resemblance(std::string_view text) const;
  bool is_worth_quoting(std::string_view text) const;
  // By WordingTable::names: the sort of each, and the name.
  std::vector<std::pair<std::string, std::string>> names_in(std::string_view text) const;
  // By Message::row.
  std::vector<std::string_view> patterns() const;

 private:
  struct Row {
    const Wording* wording;
    const WordingTable* table;
    std::string_view source;
    std::string_view word;  // that its lines have
  };

  // Null if there is none.
  const Row* find(std::string_view text, bool* unfinished) const;

  static constexpr size_t kNoByte = 256;

  std::vector<Row> rows_;
  // The rows that a text which starts so may match, in their order.
  std::array<std::vector<uint16_t>, kNoByte + 1> by_first_byte_;
  std::vector<const WordingTable*> tables_;
  std::vector<std::string_view> words_;
};

const WordingTable& core_wordings();

}  // namespace rdmatrace
