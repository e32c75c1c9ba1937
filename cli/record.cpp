// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <malloc.h>
#include <unistd.h>

#include <thread>

#include "analyzers/analysis.h"
#include "cli/live_view.h"
#include "cli/record.h"
#include "cli/support.h"
#include "loader/child.h"
#include "loader/output.h"
#include "loader/preflight.h"
#include "loader/recorder.h"
#include "loader/stacks.h"
#include "reports/text_report.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// One recording, from armed probes to the report.
class Recordist {
 public:
  Recordist(const RecordOptions& options, Signals& signals)
      : options_(options),
        signals_(signals),
        recorder_(std::make_unique<Recorder>(
            ProbeOptions{options.io, options.ring_size, options.max_active}, options.command)),
        output_(options.output),
        analysis_(options.checks),
        trace_(analysis_.add_trace(options.output == "-" ? "stdin" : options.output)),
        live_(analysis_, trace_),
        to_model_([this](Event event) { trace_.model().push(event); }),
        sink_([this](Event event) { take(event); }) {}

  int run() {
    int status = 0;
    try {
      status = record_and_report();
    } catch (const Error& error) {
      print_error(error);
      status = kRecordFailed;
    }
    // A thread of ours that is stuck in the kernel could not be joined. The next recorder sweeps
    // up.
    if (!stoppable_ || output_.is_stuck()) _exit(status);
    recorder_.reset();
    const int command_status = wait_for_command();
    return status != 0 ? status : command_status;
  }

 private:
  int record_and_report() {
    // A full disk shows before the command has started.
    while (trace_.model().events == 0) recorder_->poll(-1, sink_);
    output_.flush();
    write_stderr(fmt::format(
        "rdmatrace: recording to {}{}\n", options_.output == "-" ? "stdout" : options_.output,
        options_.command.empty() && !options_.duration ? "; Ctrl-C ends it" : ""));
    if (!options_.command.empty()) start_command();
    const rt_end_reason reason = follow();
    if (reason == RT_END_COMMAND) settle();
    if (reason == RT_END_SIGNAL) leave_command();

    trace_.model().watchdog.request_everything(RT_AT_END);
    pass_requests();
    stoppable_ = recorder_->finish(reason, child_ ? child_->status().value_or(-1) : 0, sink_);
    output_.flush();
    const Report report = analysis_.report();
    write_stderr("\n" + text_report(report, wants_colour(STDERR_FILENO)));
    insist_on_checks(report, options_.checks);
    return 0;
  }

  void start_command() {
    if (interrupted()) return;
    child_.emplace(options_.command, signals_, options_.output == "-");
    if (child_->start_error() != 0) {
      print_error(Error(
          fmt::format("cannot run {}: {}", options_.command[0], error_text(child_->start_error())),
          "check its name and that it is executable; sudo has a PATH of its own"));
    }
  }

  void take(Event event) {
    if (event.has(RT_ENTRY) || event.has(RT_RETURN)) last_call_ = event.time();
    output_.write(event, to_model_);
  }

  void pass_requests() {
    for (const Lookup& lookup : trace_.model().watchdog.take_requests()) recorder_->look_up(lookup);
  }

  void step() {
    recorder_->poll(signals_.fd(), sink_);
    pass_requests();
    output_.pump();
    live_.update();
  }

  bool interrupted() {
    while (const auto received = signals_.next()) {
      if (received->number == SIGCHLD) continue;
      if (received->number == SIGUSR1) {
        if (recorder_) trace_.model().watchdog.request_everything(RT_AT_SIGNAL);
        continue;
      }
      if (child_ && !received->from_terminal) child_->signal(received->number);
      // A command gets a moment to clean up under the recorder; a second signal cuts that short.
      give_up_at_ = monotonic_now() + (signal_ == 0 ? 2s : 0s);
      signal_ = received->number;
    }
    return signal_ != 0;
  }

  rt_end_reason follow() {
    const Time start = monotonic_now();
    for (;; step()) {
      const bool running = child_ && !child_->status();
      if (interrupted() && (!running || monotonic_now() >= give_up_at_)) return RT_END_SIGNAL;
      if (child_ && !running) return RT_END_COMMAND;
      if (options_.duration && monotonic_now() - start >= *options_.duration)
        return RT_END_DURATION;
    }
  }

  // Teardown goes on in workers after its command has ended. The bound lets a call prove stuck.
  void settle() {
    const Time start = monotonic_now();
    const Duration bound = std::min<Duration>(options_.checks.slow * 5 + 6s, 30s);
    const Feed& feed = trace_.model().feed;
    const auto open = [](const auto& thread) { return !thread.second.front().seen_outside; };
    while (!interrupted() && monotonic_now() - start < bound) {
      const bool busy = std::any_of(feed.threads().begin(), feed.threads().end(), open);
      if (!busy && feed.now() - std::max(last_call_, start) >= 300ms) return;
      step();
    }
  }

  void leave_command() {
    if (!child_ || child_->status() || std::exchange(left_, true)) return;
    const bool stuck = thread_state(child_->pid()) == 'D';
    write_stderr(fmt::format("rdmatrace: not waiting for the command (pid {}), which is {}\n",
                             child_->pid(), stuck ? "stuck in the kernel" : "still running"));
  }

  int wait_for_command() {
    if (!child_) return options_.command.empty() ? 0 : 128 + signal_;
    while (!child_->status()) {
      if (interrupted() && monotonic_now() >= give_up_at_) {
        leave_command();
        return 128 + signal_;
      }
      std::this_thread::sleep_for(20ms);
    }
    return *child_->status();
  }

  const RecordOptions& options_;
  Signals& signals_;
  std::unique_ptr<Recorder> recorder_;
  Output output_;
  Analysis analysis_;
  TraceAnalysis& trace_;
  LiveView live_;
  EventSink to_model_;
  EventSink sink_;
  std::optional<Child> child_;
  int signal_ = 0;
  Time give_up_at_{};
  Time last_call_{};
  bool stoppable_ = true;
  bool left_ = false;
};

}  // namespace

int record(const RecordOptions& options) {
  check_privileges();
  check_kernel();
  check_output_path(options.output);
  // Arming goes through the same few megabytes of BTF for each module; keep them, not remap them.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);  // NOLINT(*-mt-unsafe): no thread yet
  mallopt(M_TRIM_THRESHOLD, 32 << 20);  // NOLINT(*-mt-unsafe)
  Signals signals;
  return Recordist(options, signals).run();
}

}  // namespace rdmatrace
