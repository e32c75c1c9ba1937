// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "base/terminal.h"
#include "reports/status/status_text.h"

namespace rdmatrace {

// `top` on a terminal: the latest status, as the keys have sorted and filtered it.
class StatusScreen {
 public:
  StatusScreen() { draw(); }

  void show(Status status);
  // False once the user has asked to quit.
  bool take_keys();

 private:
  void edit_filter(int key);
  void command(int key);
  void draw();

  Terminal terminal_;
  std::optional<Status> status_;
  StatusView view_;
  bool filtering_ = false;
};

}  // namespace rdmatrace
