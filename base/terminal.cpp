// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/terminal.h"

// Its macros have names such as `move` and `erase`.
#define NCURSES_NOMACROS
#include <curses.h>

#include "base/error.h"

namespace rdmatrace {

Terminal::Terminal() : screen_(newterm(nullptr, stdout, stdin)) {
  if (screen_ == nullptr || tigetstr("cup") == nullptr) {
    endwin();
    throw Error("this terminal's type is unknown, or cannot move its cursor",
                "set TERM, for example to xterm, or use --once");
  }
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(25);
}

Terminal::~Terminal() {
  endwin();
  delscreen(screen_);
}

size_t Terminal::width() const { return getmaxx(stdscr); }

size_t Terminal::height() const { return getmaxy(stdscr); }

void Terminal::show(const std::vector<std::string>& rows, const std::string& last) {
  werase(stdscr);
  for (size_t row = 0; row < rows.size(); ++row)
    mvwaddnstr(stdscr, static_cast<int>(row), 0, rows[row].c_str(), getmaxx(stdscr));
  wattron(stdscr, A_REVERSE);
  mvwaddnstr(stdscr, getmaxy(stdscr) - 1, 0, last.c_str(), getmaxx(stdscr) - 1);
  wattroff(stdscr, A_REVERSE);
  wrefresh(stdscr);
}

std::optional<int> Terminal::next_key() {
  switch (const int key = wgetch(stdscr)) {
    case ERR: return std::nullopt;
    case KEY_ENTER: return enter;
    case KEY_BACKSPACE:
    case '\b':
    case 127: return backspace;
    case KEY_UP: return up;
    case KEY_DOWN: return down;
    case KEY_PPAGE: return page_up;
    case KEY_NPAGE: return page_down;
    default: return key < 127 ? key : other;
  }
}

}  // namespace rdmatrace
