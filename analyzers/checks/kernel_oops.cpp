// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel logged an oops, BUG, WARNING, KASAN or lockdep report.
#include <algorithm>

#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class KernelOops : public Check {
 public:
  explicit KernelOops(Model& model)
      : model_(model), reports_(model, std::bind_front(&KernelOops::explain, this)) {
    const std::vector<Hook> hooks = every_hook();
    model.feed.on_entry(hooks, [this](Call& call) { remember(call, false); });
    model.feed.on_return(hooks, [this](Call& call) { remember(call, true); });
    model.log.heard.listen([this](const LogLine& line) { read(line); });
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
    std::vector<Message> lines;
    std::vector<Moment> open_calls;
    std::vector<Moment> last_steps;
    bool ended = false;
    std::optional<Time> born = {};  // of what the complaining thread was working on
  };

  void remember(const Call& call, bool returned) {
    steps_[next_step_++ % steps_.size()] = {model_.feed.now(), call.header().tid,
                                            call.header().function, returned, call.result};
  }

  // One report has several first lines ("BUG:", then "Oops:"), and not every kind has a last one.
  void read(const Message& message) {
    constexpr size_t kMaxLines = 150;
    Oops* open = reports_.kept().empty() ? nullptr : &reports_.kept().back();
    const bool fatal = message.text.starts_with("Kernel panic");
    if (open != nullptr &&
        ((open->ended && !fatal) || message.time - open->lines.back().time >
                                        1s + message.stamp.resolution + 2 * message.stamp.blur))
      open = nullptr;
    const bool has_trace =
        open != nullptr &&
        std::any_of(open->lines.begin(), open->lines.end(), [](const Message& line) {
          return contains(line.text, "Call Trace:") || contains(line.text, "Call trace:");
        });
    if (message.kind == Message::Kind::oops && (open == nullptr || (has_trace && !fatal)))
      return start(message);
    if (open == nullptr) return;
    if (open->lines.size() < kMaxLines) open->lines.push_back(message);
    open->ended |= message.kind == Message::Kind::oops_end || open->lines.size() == kMaxLines;
  }

  void start(const Message& message) {
    Oops oops{{message}, {}, {}};
    for (const auto& [context, calls] : model_.feed.threads()) {
      for (const Call& call : calls) {
        if (call.operation && call.header().tid == message.number("thread"))
          oops.born = call.operation->objects_born;
        if (!call.seen_outside)
          oops.open_calls.push_back(
              {call.begin, call.header().tid, call.header().function, false, 0});
      }
    }
    for (size_t i = next_step_ - std::min(next_step_, steps_.size()); i < next_step_; ++i) {
      oops.last_steps.push_back(steps_[i % steps_.size()]);
    }
    reports_.add(std::move(oops));
  }

  void explain(Conclusion& conclusion, const Oops& oops) const {
    const Message& first = oops.lines.front();
    const std::string where = first.value("where");
    const bool warning = first.text.starts_with("WARNING");
    Finding& finding =
        conclusion.add(warning && !where.empty() ? "WARNING at " + where : first.text, first.time,
                       first.time, oops.born);
    finding.severity = warning ? Severity::warning : Severity::error;
    finding.facts = {
        {"line", first.text}, {"open_calls", Value::array()}, {"last_events", Value::array()}};
    if (model_.recording.is_log()) {
      finding.facts["log_only"] = true;
      finding.source = Finding::Source::log;
    } else {
      show_calls(finding, oops);
    }
    // Registers and code bytes are in the trace; the report keeps to what a reader looks at first.
    for (const Message& line : oops.lines) {
      const bool frame = contains(line.text, "+0x") && !trim(line.text).starts_with("? ");
      if ((line.kind == Message::Kind::oops || frame) && finding.evidence.size() < 20) {
        finding.evidence.push_back(conclusion.sides().front().label + line.quoted());
      }
    }
    finding.advice =
        "send it to the maintainers of the code that it names; `rdmatrace dump` has all of its "
        "lines.";
    if (contains(where, "rethook_find_ret_addr")) {
      finding.blame("rdmatrace itself read a thread's stack just as the thread woke up.", false);
      finding.advice =
          "run it again: this warning is harmless, comes once a boot, and is gone in Linux 6.10.";
    }
  }

  void show_calls(Finding& finding, const Oops& oops) const {
    const Message& first = oops.lines.front();
    const Time trace_end = model_.recording.trace_end().value_or(Time::max());
    const bool later = first.time > trace_end;
    if (later) finding.say("The console has it; the trace ends before.");
    const auto name = [&](const Moment& step) {
      return model_.recording.symbol(step.function).name;
    };

    // The thread that complains comes first.
    std::vector<Moment> calls = oops.open_calls;
    const auto thread = parse_number<uint32_t>(first.value("thread"));
    std::stable_partition(calls.begin(), calls.end(),
                          [&](const Moment& step) { return step.tid == thread; });
    calls.resize(std::min<size_t>(calls.size(), 12));
    finding.say(calls.empty() ? "No traced RDMA call was open."
                : later       ? "Open when the trace ends:"
                              : "Open at that moment:");
    for (const Moment& call : calls) {
      finding.facts["open_calls"].push_back({{"function", name(call)}, {"tid", call.tid}});
      finding.details.push_back(
          {Detail::Style::frame,
           fmt::format("{} (tid {}, for {})", name(call), call.tid,
                       time_text(std::max(std::min(first.time, trace_end) - call.time, 0ns)))});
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
