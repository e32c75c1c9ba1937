// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/text_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "reports/text/latency_table.h"
#include "reports/text/mail_text.h"
#include "reports/text/test_table.h"
#include "reports/text/timing_tables.h"

namespace rdmatrace {
namespace {

void write_detail(MailText& text, const Detail& detail) {
  switch (detail.style) {
    case Detail::Style::fact: return text.paragraph("  ", detail.text, 2);
    case Detail::Style::timed:
      return text.paragraph(fmt::format("{:>11}  ", time_text(detail.time)), detail.text, 13);
    case Detail::Style::cause: return text.paragraph("  Cause: ", detail.text, 2);
    case Detail::Style::likely_cause: return text.paragraph("  Likely cause: ", detail.text, 2);
    case Detail::Style::frame: return text.paragraph("    ", detail.text, 6);
  }
}

std::string during(const std::vector<std::string>& tests) {
  constexpr size_t kShown = 6;
  const size_t shown = std::min(tests.size(), kShown);
  return fmt::format(
      "during {}{}", fmt::join(std::span(tests).first(shown), ", "),
      shown == tests.size() ? "" : fmt::format(" and {} more", tests.size() - shown));
}

void write_titles(MailText& text, std::string_view heading, const std::vector<Finding>& findings) {
  if (findings.empty()) return;
  text.blank();
  text.verbatim(heading);
  for (const Finding& finding : findings) {
    std::vector<std::string> notes;
    if (finding.count > 1) notes.push_back(grouped(finding.count) + " times");
    if (!finding.tests.empty()) notes.push_back(during(finding.tests));
    text.paragraph("  ",
                   fmt::format("{}: {}{}", finding.kind, finding.title,
                               notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, " "))),
                   4);
  }
}

void write_finding(MailText& text, const Finding& finding, std::string_view file, bool colour) {
  const bool error = finding.severity == Severity::error;
  const std::string lead = fmt::format("{} {}: ", error ? "ERROR" : "WARNING", finding.kind);
  if (colour) text.colour_next(lead.size() - 1, error ? "1;31" : "1;33");
  text.paragraph(lead, finding.title, 4);
  std::vector<std::string> where;
  if (finding.count > 1) where.push_back(grouped(finding.count) + " times");
  if (!file.empty()) where.push_back(fmt::format("in {}", file));
  if (!finding.tests.empty()) where.push_back(during(finding.tests));
  if (!where.empty()) text.paragraph("  Seen ", fmt::format("{}.", fmt::join(where, " ")), 2);
  for (const Detail& detail : finding.details) write_detail(text, detail);
  if (!finding.consequences.empty()) text.verbatim("  Consequences:");
  for (const std::string& consequence : finding.consequences)
    text.paragraph("    - ", consequence, 6);
  if (!finding.evidence.empty()) text.verbatim("  Kernel log:");
  for (const std::string& line : finding.evidence) text.verbatim("    " + line);
  if (!finding.advice.empty()) text.paragraph("  Try: ", finding.advice, 2);
}

std::string machine_text(const TraceSummary& trace) {
  if (trace.machine.release.empty()) return "An unknown kernel";
  std::string text = fmt::format("Linux {} {}, {} pages", trace.machine.release, trace.machine.arch,
                                 size_text(trace.machine.page_size));
  for (const auto& [name, driver, firmware] : trace.devices) {
    const std::string facts =
        driver + (firmware.empty() ? "" : (driver.empty() ? "fw " : ", fw ") + firmware);
    text += facts.empty() ? "; " + name : fmt::format("; {} ({})", name, facts);
  }
  return trace.devices.empty() ? text + "; no RDMA device" : text;
}

template <typename T, typename Name>
std::string some_of(const std::vector<T>& all, Name name) {
  constexpr size_t kShown = 6;
  std::vector<std::string> names;
  for (const T& one : std::span(all).first(std::min(all.size(), kShown)))
    names.push_back(name(one));
  return fmt::format("{}{}", fmt::join(names, ", "),
                     all.size() > kShown ? fmt::format(" and {} more", all.size() - kShown) : "");
}

void write_active(MailText& text, const TraceSummary::Active& active) {
  if (active.consumers.empty() && active.sessions.empty()) {
    return text.paragraph("Active: ",
                          active.known ? "nothing. No QP, connection or registration was seen."
                                       : "unknown, since probes were missing or lost events.",
                          2);
  }
  std::vector<std::string> parts;
  const auto list = [&](const auto& all, auto name) {
    if (!all.empty()) parts.push_back(some_of(all, name));
  };
  list(active.devices, std::identity());
  list(active.consumers, [](const TraceSummary::Active::User& user) {
    return user.owner.pid == 0 ? user.owner.name : owner_text(user.owner);
  });
  list(active.sessions, std::identity());
  parts.push_back(counted(active.qps, "QP"));
  if (active.sends + active.receives != 0)
    parts.back() += fmt::format("; {} and {} counted", counted(active.sends, "send"),
                                counted(active.receives, "receive"));
  text.paragraph("Active: ", fmt::format("{}.", fmt::join(parts, "; ")), 2);
}

void write_head(MailText& text, const Report& report, size_t index) {
  const TraceSummary& trace = report.traces[index];
  const auto own = std::count_if(report.findings.begin(), report.findings.end(),
                                 [&](const Finding& finding) { return finding.trace == index; });
  if (trace.log_only) {
    text.paragraph("", fmt::format("{}: {} in a kernel log", trace.file, counted(own, "finding")),
                   2);
    if (!trace.machine.release.empty()) text.paragraph("Linux ", trace.machine.release, 2);
    for (const std::string& note : trace.notes) text.paragraph("", note, 0);
    return;
  }
  const std::string scope =
      report.test.empty() ? fmt::format("{:.1f} s", seconds(trace.span)) : report.test;
  text.paragraph("",
                 fmt::format("{}: {} in {}", trace.file,
                             counted(own, report.known.empty() ? "finding" : "new finding"), scope),
                 2);
  text.paragraph("", machine_text(trace), 2);
  write_active(text, trace.active);
  if (trace.light) text.paragraph("", "Recorded with --light: no probe was on the I/O path.", 0);
  for (const auto& [module, outcome] : trace.pinning) {
    if (outcome != "yes") text.paragraph("", text_pinning(module, outcome) + ".", 2);
  }
  if (!trace.ended) {
    text.paragraph("",
                   "The trace is cut off: the recorder, its machine or the reader of its pipe "
                   "died, or the copy is short. It was read up to the cut.",
                   0);
  }
  if (trace.end && trace.end->reason == RT_END_DISK_FULL)
    text.paragraph("", "The recording ended early: its disk was full.", 0);
  if (trace.end && trace.end->reason == RT_END_FINDING)
    text.paragraph("", "A finding ended the recording (--stop-on).", 0);
  if (trace.cuts.contains(RT_CUT_TEST) || trace.cuts.contains(RT_CUT_TIME))
    text.paragraph("", "This is a part of a longer recording.", 0);
  if (const auto dropped = trace.cuts.find(RT_CUT_SIZE); dropped != trace.cuts.end()) {
    text.paragraph("",
                   fmt::format("To stay within --max-size, {} were dropped. Those of live objects "
                               "and of findings were kept.",
                               counted(dropped->second, "older event")),
                   0);
  }
  if (trace.damaged()) {
    text.paragraph("",
                   fmt::format("The trace is damaged: {} skipped.",
                               counted(trace.losses.at("damaged-file"), "chunk")),
                   0);
  }
  if (trace.clock.base != index) {
    text.paragraph("",
                   fmt::format("Its clock is {:+.3f} s from that of {}, give or take {}, by {}.",
                               -seconds(trace.clock.offset), report.traces[trace.clock.base].file,
                               time_text(trace.clock.uncertainty),
                               counted(trace.clock.connections, "shared connection")),
                   0);
  } else if (index != 0) {
    text.paragraph("", "It shares no connection with the traces above.", 0);
  }
  for (const std::string& note : trace.notes) text.paragraph("", note, 0);
}

void write_checks(MailText& text, const Report& report) {
  std::vector<std::string> clean;
  std::vector<std::string> until_cut;
  std::vector<std::string> consequences;
  std::vector<std::pair<std::string, std::vector<std::string>>> unchecked;
  for (const CheckResult& check : report.checks) {
    if (check.status == CheckResult::Status::found) continue;
    const bool nothing_else = check.status == CheckResult::Status::clean || check.clean_up_to_cut;
    if (!check.seen_under.empty()) {
      consequences.push_back(
          fmt::format("{} (of {})", check.kind, fmt::join(check.seen_under, " and ")));
    } else if (nothing_else) {
      (check.clean_up_to_cut ? until_cut : clean).push_back(check.kind);
    }
    if (nothing_else) continue;
    auto same = std::find_if(unchecked.begin(), unchecked.end(),
                             [&](const auto& group) { return group.first == check.reason; });
    if (same == unchecked.end()) same = unchecked.insert(same, {check.reason, {}});
    same->second.push_back(check.kind);
  }
  const auto write = [&](std::string_view lead, const std::vector<std::string>& kinds) {
    if (!kinds.empty()) text.paragraph(lead, fmt::to_string(fmt::join(kinds, ", ")), 2);
  };
  write("Seen as a consequence: ", consequences);
  write("Clean: ", clean);
  write("Clean only up to the cut: ", until_cut);
  for (const auto& [reason, kinds] : unchecked) {
    text.paragraph("Not checked: ", fmt::format("{} ({})", fmt::join(kinds, ", "), reason), 2);
  }
}

void write_events(MailText& text, const TraceSummary& trace, bool name_it) {
  if (trace.log_only) return;
  std::vector<std::string> causes;
  for (const auto& [cause, count] : trace.losses) {
    causes.push_back(fmt::format("{}: {}", cause, count == 0 ? "number unknown" : grouped(count)));
  }
  text.paragraph(
      "Events: ",
      fmt::format("{} recorded, {} lost{}{}.", grouped(trace.events), grouped(trace.lost()),
                  causes.empty() ? "" : fmt::format(" ({})", fmt::join(causes, ", ")),
                  name_it ? " in " + trace.file : ""),
      2);
  const auto lost = [&](const std::string& cause) {
    const auto found = trace.losses.find(cause);
    return found == trace.losses.end() ? 0 : found->second;
  };
  // A skipped entry takes its return with it, and no option helps that.
  if (lost("missed-return") > lost("recursion")) {
    text.paragraph("  ",
                   "missed-return: more calls of a function were open at once than the recorder "
                   "had room for, so their ends are unknown. Record with a larger --max-active.",
                   2);
  }
  if (trace.unlisted_operations != 0) {
    text.paragraph("",
                   grouped(trace.unlisted_operations) +
                       " later resets and teardowns were checked but are not listed.",
                   0);
  }
}

}  // namespace

std::string text_report(const Report& report, bool colour) {
  MailText text;
  const bool several = report.traces.size() > 1;
  for (size_t i = 0; i < report.traces.size(); ++i) write_head(text, report, i);
  for (const Finding& finding : report.findings) {
    text.blank();
    write_finding(text, finding, several ? report.traces[finding.trace].file : "", colour);
  }
  write_test_table(text, report);
  write_titles(text, "Known from the baseline:", report.known);
  write_titles(text, "Recovered:", report.recovered);
  write_timing_tables(text, report);
  write_latencies(text, report);
  text.blank();
  write_checks(text, report);
  for (const TraceSummary& trace : report.traces) write_events(text, trace, several);
  return text.str();
}

std::string text_finding(const Finding& finding, bool colour) {
  MailText text;
  write_finding(text, finding, "", colour);
  return text.str();
}

std::string text_pinning(const std::string& module, const std::string& outcome) {
  return outcome == "yes" ? module + " is pinned, and cannot be unloaded until the end"
                          : module + " is not pinned, and stays on kprobes: " + outcome;
}

std::string text_timing(const Timing& timing) {
  const auto longest =
      std::max_element(timing.phases.begin(), timing.phases.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return fmt::format("{} of {} {} {} ({}; {} {})\n", timing.kind, printable(timing.subject),
                     timing.failed ? "failed after" : "took", time_text(timing.total),
                     counted(timing.queues, "queue"), longest->first, time_text(longest->second));
}

}  // namespace rdmatrace
