// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>

#include "base/child.h"

namespace rdmatrace {

// The runs of the traced command, one after the other, and the signals that cut them short.
class CommandRuns {
 public:
  CommandRuns(std::vector<std::string> command, unsigned repeat, bool stdout_to_stderr,
              Signals& signals);

  void start();
  unsigned started() const { return started_; }
  bool running() { return child_ && !child_->status(); }
  // Every run so far has passed, and more were asked for.
  bool wants_another();
  // The last run's status; -1 while it goes on.
  int status() { return child_ ? child_->status().value_or(-1) : 0; }

  // Takes the waiting signals, and passes them on to the command.
  bool interrupted();
  // The command has had its moment to clean up after a signal.
  bool given_up() const { return signal_ != 0 && monotonic_now() >= give_up_at_; }
  bool take_snapshot_request() { return std::exchange(snapshot_wanted_, false); }

  // Asks a running command to end, and gives it a moment. Its run then counts as failed.
  void terminate();
  // Says how the runs went, and that a command which is still there is left alone.
  void tell_outcome(bool waiting);
  // Waits for the command, and returns the exit code that its runs call for.
  int wait();

 private:
  void leave();

  std::vector<std::string> command_;
  unsigned repeat_;
  bool stdout_to_stderr_;
  Signals& signals_;
  std::optional<Child> child_;
  unsigned started_ = 0;
  int signal_ = 0;
  Time give_up_at_{};
  bool snapshot_wanted_ = false;
  bool terminated_ = false;
  bool left_ = false;
};

}  // namespace rdmatrace
