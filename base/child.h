// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The traced command, and the signals that reach the recorder.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace rdmatrace {

// Turns signals into reads. Make it before any thread, so that all of them have these blocked.
class Signals {
 public:
  struct Received {
    int number;
    bool from_terminal;  // then the whole foreground group has got it
  };

  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  int fd() const { return fd_.get(); }
  std::optional<Received> next();
  const sigset_t& original_mask() const { return original_; }

 private:
  sigset_t original_{};
  Fd fd_;
};

// Raises the soft limit to the hard one, for this process and not for a Child.
void allow_many_open_files();

// Keeps the recorder's terminal, process group, signal dispositions and environment. It is not
// killed with this object: a test that is cut short leaves the machine worse off than one that
// ends.
class Child {
 public:
  Child(const std::vector<std::string>& command, const Signals& signals, bool stdout_to_stderr);

  // The errno if the command could not be run at all; status() is then 126 or 127.
  int start_error() const { return start_error_; }
  // As a shell reports it; empty while the command runs.
  std::optional<int> status();
  void signal(int number) const;
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_ = 0;
  int start_error_ = 0;
  std::optional<int> status_;
};

}  // namespace rdmatrace
