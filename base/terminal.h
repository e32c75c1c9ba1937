// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>
#include <vector>

struct screen;

namespace rdmatrace {

// The whole screen of stdin and stdout, for as long as this lives.
class Terminal {
 public:
  // Besides the characters.
  enum Key { enter = '\n', escape = 27, backspace = 256, up, down, page_up, page_down, other };

  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  size_t width() const;
  size_t height() const;
  // `last` stands out in the bottom row.
  void show(const std::vector<std::string>& rows, const std::string& last);
  // Does not wait. A change of the screen's size comes as `other`.
  std::optional<int> next_key();

 private:
  screen* screen_;
};

}  // namespace rdmatrace
