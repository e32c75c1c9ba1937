// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel logged an oops, BUG, WARNING, stall, or a report of a sanitizer or of lockdep.
#include <algorithm>

#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Without its headline, the reporting tool's own frames may still tell what it was.
Verdict explain_headless(const SplatStory& story, Finding& finding) {
  if (story.splat.has("message")) return explain_warning(story, finding);
  const Frames& all = story.splat.frames;
  const std::string name = find_frame(all, "kasan_report") != nullptr ? "KASAN report"
                           : find_frame(all, "might_ schedule_bug") != nullptr
                               ? "sleep in atomic context"
                           : find_frame(all, "check_noncircular") != nullptr   ? "lock inversion"
                           : find_frame(all, "refcount_warn") != nullptr       ? "bad refcount"
                           : find_frame(all, "warn report_bug") != nullptr     ? "WARNING"
                           : find_frame(all, "page_fault_oops die") != nullptr ? "crash"
                           : story.splat.has_place                             ? "crash or warning"
                                                                               : "stack dump";
  finding.say("The headline is missing, so what went wrong is not known.");
  return {name, "", "", true, "", "ask for the lines before it; then " + story.advice()};
}

Verdict explain_by_sort(const SplatStory& story, Finding& finding) {
  using Sort = Splat::Sort;
  switch (story.splat.sort) {
    case Sort::headless: return explain_headless(story, finding);
    case Sort::fault: return explain_crash(story, finding);
    case Sort::memory: return explain_misused_memory(story, finding);
    case Sort::race: return explain_race(story, finding);
    case Sort::undefined: return explain_undefined(story, finding);
    case Sort::locking: return explain_locking(story, finding);
    case Sort::sleeping: return explain_sleeping(story, finding);
    case Sort::stall: return explain_stall(story, finding);
    default: return explain_warning(story, finding);
  }
}

// A stack alone is a finding only if it leads through RDMA, and is not that of a sleeping task.
bool is_complaint(const SplatStory& story) {
  const Splat& splat = story.splat;
  if (splat.sort != Splat::Sort::headless) return splat.sort != Splat::Sort::leak;
  return splat.frames.size() > 1 && !splat.is_blocked_task() && !splat.has("state") &&
         !splat.has("injected") && find_frame(splat.frames, "should_fail") == nullptr &&
         first_frame(story.frames, CodeOwner::Part::rdma) != nullptr;
}

// What e2a32ee took for its signature.
std::string former_signature(const Splat& splat) {
  const auto first = std::find_if(splat.headlines.begin(), splat.headlines.end(),
                                  [](const Message& line) { return !line.has("added"); });
  if (first == splat.headlines.end()) return "";
  const bool placed = first->text.starts_with("WARNING") && first->has("where");
  return placed ? "WARNING at " + first->value("where") : first->text;
}

class KernelOops : public Check {
 public:
  explicit KernelOops(Model& model)
      : model_(model), reports_(model, std::bind_front(&KernelOops::explain, this)) {
    const std::vector<Hook> hooks = every_hook();
    model.feed.on_entry(hooks, [this](Call& call) { remember(call, false); });
    model.feed.on_return(hooks, [this](Call& call) { remember(call, true); });
    model.splats.began.listen([this](const SeenSplatPtr& seen) {
      if (seen->splat->sort == Splat::Sort::leak) return;
      Oops oops{seen};
      for (size_t i = next_step_ - std::min(next_step_, steps_.size()); i < next_step_; ++i)
        oops.last_steps.push_back(steps_[i % steps_.size()]);
      reports_.add(std::move(oops));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_log();
    conclusion.reads_log();
    reports_.conclude(conclusion);
  }

 private:
  struct Moment {
    Time time;
    uint32_t tid;
    uint32_t function;
    bool returned;
    int result;
  };
  struct Oops {
    SeenSplatPtr seen;
    std::vector<Moment> last_steps = {};
  };

  void remember(const Call& call, bool returned) {
    steps_[next_step_++ % steps_.size()] = {model_.feed.now(), call.header().tid,
                                            call.header().function, returned, call.result};
  }

  void explain(Conclusion& conclusion, const Oops& oops) const {
    const SplatStory story(model_, *oops.seen);
    if (!is_complaint(story)) return;
    const Splat& splat = story.splat;
    const Time time = oops.seen->line.time;
    const auto operation = oops.seen->operations.find(splat.thread());
    Finding& finding = conclusion.add("", time, time,
                                      operation == oops.seen->operations.end()
                                          ? std::nullopt
                                          : std::optional(operation->second->objects_born));
    const bool warning = splat.sort == Splat::Sort::warning ||
                         splat.sort == Splat::Sort::headless ||
                         former_signature(splat).starts_with("WARNING");
    finding.severity = warning ? Severity::warning : Severity::error;
    // A WARNING may only pass on what the firmware did to its thread. A crash is never a mere
    // effect.
    if (splat.sort == Splat::Sort::warning && splat.thread() != 0)
      finding.links.push_back(thread_link(splat.thread()));
    finding.facts = {{"line", splat.head().text},
                     {"open_calls", Value::array()},
                     {"last_events", Value::array()},
                     {"frames", story.frame_facts(story.frames)}};
    if (model_.recording.is_log()) {
      finding.facts["log_only"] = true;
      finding.source = Finding::Source::log;
    }
    for (const Message& line : splat.quotes)
      finding.evidence.push_back(conclusion.sides().front().label + line.quoted());

    story.tell_how_reached(finding);
    story.show(finding, "The stack:", story.frames);
    Verdict verdict = explain_by_sort(story, finding);
    if (splat.has("panic"))
      finding.consequences.push_back("the kernel panicked: " + splat.value("panic"));
    story.tell_flaws(finding);
    if (!model_.recording.is_log()) {
      tell_object_life(story, finding, verdict);
      show_calls(finding, oops);
    }
    if (contains(splat.value("where"), "rethook_find_ret_addr")) {
      verdict.cause = "rdmatrace itself read a thread's stack just as the thread woke up.";
      verdict.certain = false;
      verdict.advice =
          "run it again: this warning is harmless, comes once a boot, and is gone in Linux 6.10.";
    }
    state(finding, story, verdict);
  }

  static void state(Finding& finding, const SplatStory& story, const Verdict& verdict) {
    finding.title = verdict.title.empty() ? verdict.name + story.in_where() : verdict.title;
    finding.signature =
        verdict.name + story.in_where() + (verdict.mark.empty() ? "" : ": " + verdict.mark);
    finding.stands_for.emplace(finding.kind, former_signature(story.splat));
    finding.facts["fault"] = verdict.name;
    if (const Frame* ours = story.ours())
      finding.facts.update({{"function", ours->name()}, {"owner", owner_of(*ours).name}});
    if (!verdict.cause.empty()) finding.blame(verdict.cause, verdict.certain);
    finding.advice = verdict.advice.empty() ? story.advice() : verdict.advice;
  }

  void show_calls(Finding& finding, const Oops& oops) const {
    const Time time = oops.seen->line.time;
    const Time trace_end = model_.recording.trace_end().value_or(Time::max());
    const bool later = time > trace_end;
    if (later) finding.say("The console has it; the trace ends before.");
    const auto name = [&](const auto& step) { return model_.recording.symbol(step.function).name; };

    // The thread that complains comes first.
    std::vector<SeenSplat::OpenCall> calls = oops.seen->open_calls;
    const uint32_t thread = oops.seen->splat->thread();
    std::stable_partition(calls.begin(), calls.end(),
                          [&](const auto& call) { return call.thread == thread; });
    calls.resize(std::min<size_t>(calls.size(), 12));
    finding.say(calls.empty() ? "No traced RDMA call was open."
                : later       ? "Open when the trace ends:"
                              : "Open at that moment:");
    for (const SeenSplat::OpenCall& call : calls) {
      finding.facts["open_calls"].push_back({{"function", name(call)}, {"tid", call.thread}});
      finding.details.push_back(
          {Detail::Style::frame,
           fmt::format("{} (tid {}, for {})", name(call), call.thread,
                       time_text(std::max(std::min(time, trace_end) - call.begin, 0ns)))});
    }
    if (!oops.last_steps.empty()) finding.say("The last events before it:");
    for (const Moment& step : oops.last_steps) {
      const std::string text =
          step.returned ? fmt::format("{} returned {}", name(step), errno_name(step.result))
                        : name(step) + " was called";
      finding.facts["last_events"].push_back(text);
      finding.details.push_back(
          {Detail::Style::frame, fmt::format("{:.6f} s  {} (tid {})",
                                             seconds(step.time - model_.start), text, step.tid)});
    }
  }

  Model& model_;
  std::array<Moment, 8> steps_{};
  size_t next_step_ = 0;
  Incidents<Oops> reports_;
};

}  // namespace

RT_DEFINE_CHECK(kernel_oops, KernelOops)

}  // namespace rdmatrace
