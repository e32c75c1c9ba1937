// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/record.h"

#include <fmt/ranges.h>
#include <malloc.h>
#include <unistd.h>

#include "analyzers/analysis.h"
#include "base/console.h"
#include "cli/recording/command_runs.h"
#include "cli/recording/live_view.h"
#include "cli/recording/profiles.h"
#include "cli/recording/thinning.h"
#include "cli/support.h"
#include "loader/kernel/preflight.h"
#include "loader/output/output.h"
#include "loader/output/output_device.h"
#include "loader/recorder.h"
#include "reports/text/text_report.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Empty if the two have none in common.
std::string common_kinds(const std::set<std::string>& a, const std::set<std::string>& b) {
  std::vector<std::string> both;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return fmt::to_string(fmt::join(both, ", "));
}

SizeLimit size_limit_of(const RecordOptions& options) {
  return {options.max_size, [checks = options.checks](const OldPart& part) {
            std::string thinned = thin(part, checks);
            // Its analyses would stay in the heap of a thread that ends now.
            malloc_trim(0);
            return thinned;
          }};
}

// A new signal cuts the wait for a slow reader short.
int leave_with(int code, QueuedStderr& messages, Signals& signals) {
  while (signals.next()) {
  }
  messages.finish([&] {
    const auto received = signals.next();
    return received && received->number != SIGCHLD && received->number != SIGUSR1;
  });
  return code;
}

// One recording, from armed probes to the report.
class RecordingLoop {
 public:
  RecordingLoop(const RecordOptions& options, Signals& signals, QueuedStderr& messages)
      : options_(options),
        signals_(signals),
        messages_(messages),
        recorder_(
            std::make_unique<Recorder>(recording_profiles(), options.probes, options.command)),
        output_(options.output, size_limit_of(options)),
        analysis_(options.checks),
        trace_(analysis_.add_trace(options.output == "-" ? "stdin" : options.output)),
        live_(analysis_, trace_, options.max_size == 0),
        to_model_([this](Event event) { trace_.model().push(event); }),
        sink_([this](Event event) { take(event); }),
        runs_(options.command, options.repeat, options.output == "-", signals) {}

  int run() {
    int status = 0;
    try {
      record_and_report();
    } catch (const Error& error) {
      messages_.keep_everything();
      print_error(error);
      status = kRecordFailed;
    }
    // A thread of ours that is stuck in the kernel could not be joined. The next recorder sweeps
    // up.
    if (!stoppable_ || output_.is_stuck())
      _exit(leave_with(exit_code(status, runs_.wait()), messages_, signals_));
    recorder_.reset();
    return exit_code(status, runs_.wait());
  }

 private:
  int exit_code(int own, int command) const {
    return own != 0 ? own : command != 0 ? command : failed_on_finding_ ? 1 : 0;
  }

  void record_and_report() {
    // A full disk shows before the command has started.
    while (trace_.model().events == 0) recorder_->poll(-1, sink_);
    output_.flush();
    live_.tell_pinning();
    write_stderr(fmt::format(
        "rdmatrace: recording to {}{}\n", options_.output == "-" ? "stdout" : options_.output,
        options_.command.empty() && !options_.duration ? "; Ctrl-C ends it" : ""));
    if (runs_.wants_another()) start_run();
    const rt_end_reason reason = follow();
    messages_.keep_everything();

    trace_.model().watchdog.request_everything(RT_AT_END);
    pass_requests();
    stoppable_ = recorder_->finish(reason, runs_.status(), sink_);
    output_.flush();
    // Only now, so that the trace shows what a command that hangs was waiting for.
    if (reason == RT_END_FINDING) runs_.terminate();
    runs_.tell_outcome(reason == RT_END_DURATION);
    conclude();
  }

  void conclude() {
    std::set<std::string> found;
    const Report report = options_.max_size == 0 ? analysis_.report() : report_on_file(found);
    for (const Finding& finding : report.findings) found.merge(finding.kinds());
    const std::string fatal = common_kinds(found, options_.fail_on);
    failed_on_finding_ = !fatal.empty();
    if (failed_on_finding_) write_stderr("rdmatrace: failing on " + fatal + "\n");
    write_stderr("\n" + text_report(report, wants_colour(STDERR_FILENO)));
    insist_on_checks(report, options_.checks);
  }

  // The live model has seen more than the file has kept.
  Report report_on_file(std::set<std::string>& unkept) const {
    Analysis analysis(options_.checks);
    Model& model = analysis.add_trace(options_.output).model();
    output_.replay([&](Event event) { model.push(event); });
    unkept = model.recording.unkept();
    return analysis.report();
  }

  void start_run() {
    if (runs_.interrupted()) return;
    runs_.start();
    if (options_.repeat == 1) return;
    Builder<event::Setting> mark(trace_.model().feed.now());
    mark->occasion = RT_AT_CHANGE;
    mark.set(&event::Setting::scope, "command")
        .set(&event::Setting::key, "run")
        .set(&event::Setting::value, std::to_string(runs_.started()));
    take(mark.view());
  }

  void take(Event event) {
    if (event.has(RT_ENTRY) || event.has(RT_RETURN)) last_call_ = event.time();
    output_.write(event, to_model_);
  }

  void pass_requests() {
    for (const Lookup& lookup : trace_.model().watchdog.take_requests()) recorder_->look_up(lookup);
    recorder_->look_up_sources(trace_.model().sources.take_queries());
  }

  void step() {
    recorder_->poll(signals_.fd(), sink_);
    if (runs_.take_snapshot_request()) {
      trace_.model().watchdog.request_everything(RT_AT_SIGNAL);
      recorder_->look_up({Lookup::Kind::ports, RT_AT_SIGNAL});
      live_.show_status_soon();
    }
    pass_requests();
    output_.pump();
    live_.update();
  }

  rt_end_reason follow() {
    const Time start = monotonic_now();
    for (;; step()) {
      const bool running = runs_.running();
      if (runs_.interrupted() && (!running || runs_.given_up())) return RT_END_SIGNAL;
      watch_findings();
      if (running && stop_by_ && monotonic_now() >= *stop_by_) return RT_END_FINDING;
      if (!running && (runs_.started() != 0 || stop_by_)) {
        if (const auto reason = end_run()) return *reason;
      }
      if (options_.duration && monotonic_now() - start >= *options_.duration)
        return RT_END_DURATION;
      if (runs_.wants_another() && !running) start_run();
    }
  }

  // Empty if the recording goes on. Runs follow each other at once, as in a shell's loop, unless
  // one has to be judged first.
  std::optional<rt_end_reason> end_run() {
    const bool last = runs_.started() != 0 && !runs_.wants_another();
    if (last || !options_.stop_on.empty()) settle();
    if (!options_.stop_on.empty()) {
      live_.catch_up();
      watch_findings();
    }
    if (stop_by_) return RT_END_FINDING;
    return last ? std::optional(RT_END_COMMAND) : std::nullopt;
  }

  // A finding can go away again: a refused connect is none once its retry has worked.
  void watch_findings() {
    const std::string kinds = common_kinds(live_.kinds(), options_.stop_on);
    if (kinds.empty() == !stop_by_) return;
    if (kinds.empty()) {
      stop_by_.reset();
      write_stderr("rdmatrace: that finding has cleared; going on\n");
    } else {
      stop_by_ = monotonic_now() + options_.grace;
      write_stderr(fmt::format("rdmatrace: stopping on {}{}\n", kinds,
                               runs_.running() ? ", once the command has ended" : ""));
    }
  }

  // Teardown goes on in workers after its command has ended. The bound lets a call prove stuck.
  void settle() {
    const Time start = monotonic_now();
    const Duration bound = std::min<Duration>(options_.checks.slow * 5 + 6s, 30s);
    const Feed& feed = trace_.model().feed;
    // A command that is part of no other call is not the teardown's, and a sick card never answers.
    const auto open = [](const auto& thread) {
      const Call& root = thread.second.front();
      return !root.seen_outside && !is_firmware_command(root.hook);
    };
    while (!runs_.interrupted() && monotonic_now() - start < bound) {
      const bool busy = std::any_of(feed.threads().begin(), feed.threads().end(), open);
      if (!busy && feed.now() - std::max(last_call_, start) >= 300ms) return;
      step();
    }
  }

  const RecordOptions& options_;
  Signals& signals_;
  QueuedStderr& messages_;
  std::unique_ptr<Recorder> recorder_;
  Output output_;
  Analysis analysis_;
  TraceAnalysis& trace_;
  LiveView live_;
  EventSink to_model_;
  EventSink sink_;
  CommandRuns runs_;
  std::optional<Time> stop_by_;
  Time last_call_{};
  bool stoppable_ = true;
  bool failed_on_finding_ = false;
};

// An option that can never fire would let a whole bisection pass.
void check_trigger(const std::string& option, const std::set<std::string>& kinds,
                   const CheckOptions& checks) {
  const auto selected = [&](const std::string& kind) { return checks.selects(kind); };
  if (kinds.empty() || std::any_of(kinds.begin(), kinds.end(), selected)) return;
  throw Error(
      fmt::format("{} {} can never fire, since that kind is not reported", option, *kinds.begin()),
      "take it out of --skip, or add it to --only");
}

}  // namespace

void check_record_options(const RecordOptions& options) {
  if (options.repeat > 1 && options.command.empty()) {
    throw Error("--repeat needs a command", "give one after --");
  }
  check_trigger("--stop-on", options.stop_on, options.checks);
  check_trigger("--fail-on", options.fail_on, options.checks);
  if (options.max_size != 0 && is_stream(options.output)) {
    throw Error("--max-size needs a regular file, since it rewrites the trace",
                "name one with -o, or stream without a limit");
  }
}

int record(const RecordOptions& options) {
  check_record_options(options);
  check_privileges();
  check_kernel("/", options.probes.btf.empty());
  check_output_path(options.output);
  if (const std::string device = device_under_test(recording_profiles(), options.output);
      !device.empty()) {
    print_error(Error("warning: the trace lies on " + device,
                      "write it elsewhere with -o; a fault there would stall or damage its own "
                      "trace"));
  }
  // Now, while no probe is armed and a signal still ends us.
  const Fd pipe = wait_for_reader(options.output);
  // Batches of events come and go by the megabyte; keep their memory, not remap it.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);  // NOLINT(*-mt-unsafe): no thread yet
  mallopt(M_TRIM_THRESHOLD, 32 << 20);  // NOLINT(*-mt-unsafe)
  Signals signals;
  // The thread that drains the rings must never wait for a terminal or a pipe.
  QueuedStderr messages;
  int code = kRecordFailed;
  try {
    code = RecordingLoop(options, signals, messages).run();
  } catch (const Error& error) {
    messages.keep_everything();
    print_error(error);
  }
  return leave_with(code, messages, signals);
}

}  // namespace rdmatrace
