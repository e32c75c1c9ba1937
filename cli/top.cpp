// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/top.h"

#include <unistd.h>

#include "analyzers/analysis.h"
#include "base/child.h"
#include "base/console.h"
#include "cli/recording/profiles.h"
#include "cli/recording/status_screen.h"
#include "loader/kernel/preflight.h"
#include "loader/recorder.h"
#include "reports/status/status_json.h"
#include "reports/text/text_report.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// A recording that goes to the model alone.
class TopLoop {
 public:
  TopLoop(const TopOptions& options, Signals& signals)
      : options_(options),
        signals_(signals),
        recorder_(recording_profiles(), options.probes, {}),
        trace_(analysis_.add_trace("")),
        to_model_([this](Event event) { trace_.model().push(event); }) {}

  void run() {
    while (trace_.model().events == 0) recorder_.poll(-1, to_model_);
    for (const auto& [module, outcome] : trace_.model().recording.pinning())
      write_stderr("rdmatrace: " + text_pinning(module, outcome) + "\n");
    std::optional<StatusScreen> screen;
    if (!options_.once && !options_.json && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0)
      screen.emplace();
    while (!is_interrupted() && (!screen || screen->take_keys())) {
      step();
      if (!is_due()) continue;
      Status status = status_of(trace_.model(), analysis_.verdicts().findings);
      if (screen) {
        screen->show(std::move(status));
        continue;
      }
      write_stdout(options_.json ? status_json(status)
                                 : status_text(status) + (options_.once ? "" : "\n"));
      if (options_.once) return;
    }
  }

  // False if a thread of the recorder is stuck in the kernel.
  bool finish() { return recorder_.finish(RT_END_SIGNAL, 0, to_model_); }

 private:
  bool is_interrupted() {
    const auto received = signals_.next();
    return received && received->number != SIGCHLD && received->number != SIGUSR1;
  }

  void step() {
    if (monotonic_now() >= next_ports_) {
      next_ports_ = monotonic_now() + options_.interval;
      recorder_.look_up({Lookup::Kind::ports, RT_AT_SAMPLE});
    }
    recorder_.poll(signals_.fd(), to_model_);
    for (const Lookup& lookup : trace_.model().watchdog.take_requests()) recorder_.look_up(lookup);
    trace_.forget_timings();
  }

  // After each round but the first, which only starts one.
  bool is_due() {
    const Model& model = trace_.model();
    const uint64_t rounds =
        options_.probes.light ? model.span() / options_.interval + 1 : model.traffic.rounds();
    return std::exchange(rounds_seen_, rounds) != rounds && rounds > 1;
  }

  const TopOptions& options_;
  Signals& signals_;
  Recorder recorder_;
  Analysis analysis_{{}};
  TraceAnalysis& trace_;
  EventSink to_model_;
  uint64_t rounds_seen_ = 0;
  Time next_ports_{};
};

}  // namespace

int top(TopOptions options) {
  if (options.interval < 100ms) throw Error("--interval is too short", "give at least 100ms");
  if (!options.probes.light) options.probes.round = options.interval;
  check_privileges();
  check_kernel("/", options.probes.btf.empty());
  Signals signals;
  TopLoop loop(options, signals);
  loop.run();
  // Such a thread could not be joined. The next recorder sweeps up.
  if (!loop.finish()) _exit(0);
  return 0;
}

}  // namespace rdmatrace
