// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzers/findings/phase_names.h"
#include "analyzers/findings/phrases.h"
#include "reports/text/comparison_text.h"
#include "reports/text/mail_text.h"

namespace rdmatrace {
namespace {

class ComparisonWriter {
  using Change = FindingChange::Change;
  using Pace = TimeComparison::Phase::Change;

 public:
  explicit ComparisonWriter(const Comparison& comparison) : all_(comparison) {}

  std::string write() {
    verdict();
    run("GOOD: ", all_.good);
    run("BAD:  ", all_.bad);
    tests();
    findings();
    calls();
    times();
    latencies();
    commands();
    traits();
    unchecked();
    return text_.str();
  }

 private:
  void heading(std::string_view text) {
    text_.blank();
    text_.paragraph("", text, 0);
  }

  // Long lists would bury the rest of a mail.
  static std::string some_of(const std::vector<std::string>& words, size_t limit = 12) {
    const auto shown = std::span(words).first(std::min(words.size(), limit));
    return fmt::format(
        "{}{}", fmt::join(shown, ", "),
        words.size() > limit ? fmt::format(" and {} more", words.size() - limit) : "");
  }

  void verdict() {
    std::vector<std::string> parts;
    const auto add = [&](size_t count, std::string_view noun, std::string_view what) {
      if (count != 0) parts.push_back(fmt::format("{} {}", counted(count, noun), what));
    };
    const auto broken = std::count_if(all_.verdicts.begin(), all_.verdicts.end(),
                                      [](const auto& test) { return test.broke(); });
    const bool surely_worse = broken != 0 || all_.command_broke() || all_.count(Change::came) != 0;
    add(broken, "test", "broke");
    if (all_.command_broke()) parts.emplace_back("its command failed");
    add(all_.count(Change::came), "finding", "came");
    add(all_.count(Change::only_bad), "finding", "may have come");
    add(all_.count(Change::went), "finding", "went");
    add(all_.count(Change::stayed), "finding", "stayed");
    std::vector<std::string_view> slower;
    for (const TimeComparison& times : all_.times) {
      if (times.phases.front().change == Pace::slower &&
          (slower.empty() || slower.back() != times.operation)) {
        slower.push_back(times.operation);
      }
    }
    for (const LatencyChange& latency : all_.latencies) {
      if (latency.change == LatencyChange::Change::slower)
        slower.push_back(stage_text(latency.stage));
    }
    if (!slower.empty()) parts.push_back(fmt::format("slower: {}", fmt::join(slower, ", ")));
    text_.paragraph("",
                    fmt::format("{}{}{}.",
                                surely_worse        ? "BAD is worse"
                                : all_.worse()      ? "BAD may be worse"
                                : all_.checked == 0 ? "No check could run on both"
                                                    : "BAD has no new finding",
                                parts.empty()  ? ""
                                : all_.worse() ? ": "
                                               : "; ",
                                fmt::join(parts, "; ")),
                    2);
  }

  void run(std::string_view lead, const Comparison::Run& run) {
    const TraceSummary& trace = run.trace;
    std::string line = fmt::format("{}, {:.1f} s", trace.file, seconds(trace.span));
    if (run.status) line += fmt::format(", exit status {}", *run.status);
    text_.paragraph(lead, line, lead.size());
    if (!trace.machine.release.empty())
      text_.paragraph("      Linux ", trace.machine.release, lead.size());
  }

  void tests() {
    if (all_.shared_tests == 0 && all_.good.tests.empty() && all_.bad.tests.empty()) return;
    heading(all_.shared_tests == 0
                ? "Tests: none ran in both, so the recordings are compared whole."
                : fmt::format("Tests: {} ran in both.", all_.shared_tests));
    for (const auto& [test, variant, good, bad] : all_.verdicts) {
      text_.paragraph("  ",
                      fmt::format("{}{}: {} -> {}", test,
                                  variant.empty() ? "" : " (" + variant + ")", good, bad),
                      4);
    }
    if (!all_.good.tests.empty()) text_.paragraph("  Only in GOOD: ", some_of(all_.good.tests), 4);
    if (!all_.bad.tests.empty()) text_.paragraph("  Only in BAD: ", some_of(all_.bad.tests), 4);
  }

  void findings() {
    constexpr std::array kHeadings{"Came:", "Only in BAD:", "Went:", "Only in GOOD:", "In both:"};
    std::optional<Change> last;
    for (const auto& [change, finding, tests, doubt] : all_.findings) {
      if (last != change) heading(kHeadings.at(static_cast<size_t>(change)));
      last = change;
      text_.paragraph("  ", fmt::format("{}: {}", finding.kind, finding.title), 4);
      if (!tests.empty()) text_.paragraph("    During ", some_of(tests) + ".", 4);
      if (!doubt.empty()) {
        text_.paragraph(
            change == Change::only_bad ? "    GOOD cannot tell: " : "    BAD cannot tell: ",
            doubt + ".", 4);
      }
      if (change > Change::only_bad) continue;
      for (const Detail& detail : finding.details) {
        if (detail.style == Detail::Style::cause) text_.paragraph("    Cause: ", detail.text, 4);
        if (detail.style == Detail::Style::likely_cause)
          text_.paragraph("    Likely cause: ", detail.text, 4);
      }
    }
  }

  static std::string tally(const std::map<int, uint64_t>& results, bool failures_only) {
    std::vector<std::string> parts;
    parts.reserve(results.size());
    for (const auto& [result, count] : results) {
      parts.push_back(fmt::format("{} from {}", errno_text(result), counted(count, "call")));
    }
    if (!parts.empty()) return some_of(parts);
    return failures_only ? "no failure" : "no such call";
  }

  void call(const CallDifference& call) {
    text_.paragraph(
        "  ",
        fmt::format("{}{} returned {}{}, {:.3f} s into BAD",
                    call.test.empty() ? "" : call.test + ": ", call.function,
                    errno_text(call.result), call.subject.empty() ? "" : " for " + call.subject,
                    seconds(call.at)),
        4);
    if (!call.callers.empty())
      text_.paragraph("    under ", fmt::to_string(fmt::join(call.callers, " < ")), 6);
    text_.paragraph("    GOOD: ", tally(call.good, call.failures_only), 10);
    text_.paragraph("    BAD:  ", tally(call.bad, call.failures_only), 10);
  }

  void calls() {
    constexpr size_t kShown = 20;
    const bool sure = all_.good.call_doubt.empty() && all_.bad.call_doubt.empty();
    heading(all_.calls.empty()
                ? (sure ? "No call's result differs." : "No call's result is seen to differ.")
            : all_.shared_tests == 0 ? "First call whose result differs:"
                                     : "First call whose result differs, by test:");
    for (const auto& first : std::span(all_.calls).first(std::min(all_.calls.size(), kShown)))
      call(first);
    if (all_.calls.size() > kShown)
      text_.verbatim(fmt::format("  ... {} more; --json lists all", all_.calls.size() - kShown));
    for (const auto& [name, run] : {std::pair{"GOOD", &all_.good}, {"BAD", &all_.bad}}) {
      if (!run->call_doubt.empty())
        text_.paragraph("  Not certain: ", fmt::format("{} {}.", name, run->call_doubt), 4);
    }
  }

  void times() {
    constexpr std::string_view kRow = "  {:<36} {:>9} {:>9}  {}";
    constexpr std::array kPaces{"", "slower", "faster", ""};
    if (all_.times.empty()) return;
    text_.blank();
    text_.verbatim(fmt::format("{:<38} {:>9} {:>9}", "Median times:", "GOOD", "BAD"));
    for (const auto& [operation, good, bad, phases] : all_.times) {
      const std::string queues = good.queues == bad.queues
                                     ? counted(good.queues, "queue")
                                     : fmt::format("{} and {} queues", good.queues, bad.queues);
      const TimeComparison::Phase& total = phases.front();
      for (const TimeComparison::Phase& phase : phases) {
        const bool is_total = &phase == &total;
        const bool changed = phase.change == Pace::slower || phase.change == Pace::faster;
        const bool large = phase.good > total.good / 10 || phase.bad > total.bad / 10;
        const bool is_all = phase.good == total.good && phase.bad == total.bad;
        if (!is_total && (is_all || !(changed || large))) continue;
        text_.verbatim(fmt::format(
            kRow,
            is_total ? fmt::format("{}, {}", operation, queues) : "  " + phase_text(phase.name),
            time_text(phase.good), time_text(phase.bad),
            kPaces.at(static_cast<size_t>(phase.change))));
      }
    }
  }

  void latencies() {
    constexpr std::string_view kRow = "{:<38} {:>9} {:>9}  {}";
    constexpr std::array kChanges{"", "slower", "faster", "too few"};
    if (all_.latencies.empty()) return;
    text_.blank();
    text_.verbatim(fmt::format(kRow, "Latency:", "GOOD", "BAD", ""));
    for (const auto& [stage, good, bad, change] : all_.latencies) {
      text_.verbatim(fmt::format(kRow, fmt::format("  {}, median", stage_text(stage)),
                                 latency_text(good.median), latency_text(bad.median),
                                 kChanges.at(static_cast<size_t>(change))));
      text_.verbatim(fmt::format(kRow, "    99th percentile", latency_text(good.p99),
                                 latency_text(bad.p99), ""));
      text_.verbatim(
          fmt::format(kRow, "    maximum", latency_text(good.max), latency_text(bad.max), ""));
    }
  }

  void commands() {
    if (all_.commands.empty()) return;
    heading("Firmware commands that changed, with their median times:");
    const auto text = [](const CommandChange::Tally& sent) {
      if (sent.calls == 0) return std::string("none");
      return fmt::format(
          "{} x {}{}", grouped(sent.calls), time_text(sent.median),
          sent.failures == 0 ? "" : fmt::format(", {} failed", grouped(sent.failures)));
    };
    for (const CommandChange& one : all_.commands) {
      text_.paragraph("  ",
                      fmt::format("{}: {} -> {} ({})", one.command, text(one.good), text(one.bad),
                                  one.change_name()),
                      4);
    }
  }

  void traits() {
    if (all_.good.trace.machine.release.empty() || all_.bad.trace.machine.release.empty())
      return heading("Environment: not recorded in both.");
    heading(all_.traits.empty() ? "The environment, settings and device limits are the same."
                                : "Environment, GOOD -> BAD:");
    const auto values = [](const std::vector<std::string>& list) {
      constexpr size_t kLongest = 200;
      const std::string text = list.empty() ? "(none)" : some_of(list);
      return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
    };
    for (const auto& [scope, key, good, bad] : all_.traits) {
      const std::string name = scope == "system" ? key : scope + ", " + key;
      const std::string line = fmt::format("{}: {} -> {}", name, values(good), values(bad));
      if (line.size() + 2 <= MailText::kWidth) {
        text_.paragraph("  ", line, 4);
        continue;
      }
      text_.paragraph("  ", name + ":", 4);
      text_.paragraph("       ", values(good), 7);
      text_.paragraph("    -> ", values(bad), 7);
    }
  }

  void unchecked() {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const CheckResult& check : all_.unchecked) by_reason[check.reason].push_back(check.kind);
    if (!by_reason.empty()) text_.blank();
    for (const auto& [reason, kinds] : by_reason)
      text_.paragraph("Not compared: ", fmt::format("{} ({})", fmt::join(kinds, ", "), reason), 2);
  }

  const Comparison& all_;
  MailText text_;
};

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  return ComparisonWriter(comparison).write();
}

}  // namespace rdmatrace
