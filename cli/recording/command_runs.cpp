// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/command_runs.h"

#include <fmt/format.h>

#include <thread>

#include "base/console.h"
#include "loader/sources/stacks.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeToCleanUp = 2s;

}  // namespace

CommandRuns::CommandRuns(std::vector<std::string> command, unsigned repeat, bool stdout_to_stderr,
                         Signals& signals)
    : command_(std::move(command)),
      repeat_(command_.empty() ? 0 : repeat),
      stdout_to_stderr_(stdout_to_stderr),
      signals_(signals) {}

void CommandRuns::start() {
  ++started_;
  if (repeat_ > 1) write_stderr(fmt::format("rdmatrace: run {} of {}\n", started_, repeat_));
  let_stderr_catch_up();
  child_.emplace(command_, signals_, stdout_to_stderr_);
  if (child_->start_error() != 0) {
    print_error(
        Error(fmt::format("cannot run {}: {}", command_[0], error_text(child_->start_error())),
              "check its name and that it is executable; sudo has a PATH of its own"));
  }
}

bool CommandRuns::wants_another() { return started_ < repeat_ && status() == 0; }

bool CommandRuns::interrupted() {
  while (const auto received = signals_.next()) {
    snapshot_wanted_ |= received->number == SIGUSR1;
    if (received->number == SIGCHLD || received->number == SIGUSR1) continue;
    if (child_ && !received->from_terminal) child_->signal(received->number);
    // A command gets a moment to clean up under the recorder; a second signal cuts that short.
    give_up_at_ = monotonic_now() + (signal_ == 0 ? kTimeToCleanUp : 0s);
    signal_ = received->number;
  }
  return signal_ != 0;
}

void CommandRuns::terminate() {
  if (!running()) return;
  write_stderr("rdmatrace: the command has outlasted --grace; sending it SIGTERM\n");
  terminated_ = true;
  child_->signal(SIGTERM);
  const Time deadline = monotonic_now() + kTimeToCleanUp;
  while (running() && monotonic_now() < deadline) std::this_thread::sleep_for(20ms);
}

void CommandRuns::tell_outcome(bool waiting) {
  if (running()) {
    if (!waiting) leave();
  } else if (repeat_ > 1 && started_ != 0 && !terminated_) {
    write_stderr(status() == 0 ? fmt::format("rdmatrace: {} of {} runs were made, and passed\n",
                                             started_, repeat_)
                               : fmt::format("rdmatrace: run {} of {} failed with status {}\n",
                                             started_, repeat_, status()));
  }
}

void CommandRuns::leave() {
  if (!running() || std::exchange(left_, true)) return;
  const bool stuck = thread_state(child_->pid()) == 'D';
  write_stderr(fmt::format("rdmatrace: not waiting for the command (pid {}), which is {}\n",
                           child_->pid(), stuck ? "stuck in the kernel" : "still running"));
}

int CommandRuns::wait() {
  // Not 128+SIGTERM, which would abort `git bisect run` on the very commit that it looks for.
  if (terminated_) return 1;
  while (running()) {
    if (interrupted() && given_up()) {
      leave();
      return 128 + signal_;
    }
    std::this_thread::sleep_for(20ms);
  }
  // Runs that a signal has prevented have not passed.
  return signal_ != 0 && wants_another() ? 128 + signal_ : status();
}

}  // namespace rdmatrace
