// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <iosfwd>
#include <string>

#include "traces/events/event.h"

namespace rdmatrace {

// One line that says how far a long reading has come. It shows on a terminal only, after a delay,
// and is erased with this object.
class Progress {
 public:
  explicit Progress(int fd = 2, Duration delay = std::chrono::seconds(1));
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // The stream must last until the next start. Its share is shown if it can seek.
  void start(const std::string& name, std::istream& stream);
  void start(const std::string& name);
  void count_event() {
    if (++events_ % kEventsPerLook == 0 && on_terminal_) update();
  }

 private:
  static constexpr uint64_t kEventsPerLook = 1024;

  void update();
  void show(std::string line);

  int fd_;
  bool on_terminal_;
  Time due_;
  std::string name_;
  std::istream* stream_ = nullptr;
  int64_t size_ = 0;
  uint64_t events_ = 0;
  size_t shown_ = 0;  // columns
};

}  // namespace rdmatrace
