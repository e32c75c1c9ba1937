// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Stdout and stderr.
#pragma once

#include <string_view>

#include "base/error.h"
#include "base/queued_writer.h"

namespace rdmatrace {

bool wants_colour(int fd);
void write_stdout(std::string_view text);
void write_stderr(std::string_view text);
void print_error(const Error& error);

// While this lives, write_stderr() only queues, and drops what a stalled reader leaves no room for.
// Make it before any other thread that writes, and after signals have been blocked.
class QueuedStderr {
 public:
  QueuedStderr();
  QueuedStderr(const QueuedStderr&) = delete;
  QueuedStderr& operator=(const QueuedStderr&) = delete;
  ~QueuedStderr();

  // For the last words, such as a report.
  void keep_everything() { writer_.lift_limit(); }
  // Waits as long as the reader makes progress, or until `give_up` says so.
  void finish(const std::function<bool()>& give_up);

 private:
  QueuedWriter writer_;
};

// Gives queued text a moment to come out ahead of another process's.
void let_stderr_catch_up();

}  // namespace rdmatrace
