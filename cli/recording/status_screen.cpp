// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/status_screen.h"

#include <fmt/format.h>

namespace rdmatrace {

void StatusScreen::show(Status status) {
  status_ = std::move(status);
  draw();
}

bool StatusScreen::take_keys() {
  while (const std::optional<int> key = terminal_.next_key()) {
    if (*key == 'q' && !filtering_) return false;
    filtering_ ? edit_filter(*key) : command(*key);
    draw();
  }
  return true;
}

void StatusScreen::edit_filter(int key) {
  if (key >= ' ' && key < Terminal::backspace) view_.filter += static_cast<char>(key);
  if (key == Terminal::backspace && !view_.filter.empty()) view_.filter.pop_back();
  if (key == Terminal::escape) view_.filter.clear();
  filtering_ = key != Terminal::enter && key != Terminal::escape;
}

void StatusScreen::command(int key) {
  const size_t page = terminal_.height() / 2;
  switch (key) {
    case 's':
      view_.order = static_cast<StatusView::Order>((static_cast<size_t>(view_.order) + 1) %
                                                   StatusView::kOrders);
      view_.first_row = 0;
      break;
    case '/': filtering_ = true; break;
    case Terminal::escape: view_.filter.clear(); break;
    case Terminal::up: view_.first_row -= std::min<size_t>(view_.first_row, 1); break;
    case Terminal::down: ++view_.first_row; break;
    case Terminal::page_up: view_.first_row -= std::min(view_.first_row, page); break;
    case Terminal::page_down: view_.first_row += page; break;
    default: break;
  }
}

void StatusScreen::draw() {
  view_.width = terminal_.width();
  view_.height = terminal_.height() - 1;
  const std::string keys =
      filtering_ ? fmt::format("filter: {}_  (Enter keeps it, Esc clears it)", view_.filter)
                 : fmt::format("s sort (by {})  / filter{}  arrows scroll  q quit",
                               order_name(view_.order),
                               view_.filter.empty() ? "" : " (" + view_.filter + ")");
  terminal_.show(status_ ? status_lines(*status_, view_) : std::vector<std::string>{"Measuring..."},
                 keys);
}

}  // namespace rdmatrace
