// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

QueuedWriter* stderr_queue = nullptr;  // NOLINT(*-non-const-global-variables): as is stderr

std::string stderr_gap_note(uint64_t messages) {
  return fmt::format("rdmatrace: dropped {} here, since stderr was not being read\n",
                     counted(messages, "message"));
}

}  // namespace

bool wants_colour(int fd) {
  const char* refusal = std::getenv("NO_COLOR");  // NOLINT(*-mt-unsafe): nothing sets any
  return isatty(fd) != 0 && (refusal == nullptr || *refusal == '\0');
}

void write_stdout(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) {
    throw Error("cannot write to stdout: " + error_text(errno),
                "free some space, or send it elsewhere");
  }
}

void write_stderr(std::string_view text) {
  if (stderr_queue != nullptr) return stderr_queue->write(text);
  write_all(STDERR_FILENO, text);
}

void print_error(const Error& error) {
  write_stderr(fmt::format("rdmatrace: {}\n", printable(error.what())));
  if (!error.hint().empty()) write_stderr(fmt::format("  Next: {}\n", printable(error.hint())));
}

QueuedStderr::QueuedStderr() : writer_(STDERR_FILENO, size_t{256} << 10, stderr_gap_note) {
  stderr_queue = &writer_;
}

QueuedStderr::~QueuedStderr() { stderr_queue = nullptr; }

void QueuedStderr::finish(const std::function<bool()>& give_up) {
  while (!writer_.flush(100ms)) {
    if (writer_.stalled_for() >= 5s || give_up()) return;
  }
}

void let_stderr_catch_up() {
  if (stderr_queue != nullptr && stderr_queue->stalled_for() < 200ms) stderr_queue->flush(200ms);
}

}  // namespace rdmatrace
