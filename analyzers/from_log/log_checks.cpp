// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/from_log/log_checks.h"

#include <algorithm>
#include <set>

#include "analyzers/findings/phrases.h"
#include "base/strings.h"
#include "rdma/reject_reasons.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// No two lines have the same time.
Link episode_link(const Episode& episode) {
  return {Link::To::consumer, static_cast<uint64_t>(episode.lines.front()->time.count())};
}

// A storm of one wording is quoted once.
std::vector<std::string> quotes(const Episode& episode, const std::string& label) {
  constexpr size_t kMaxQuotes = 12;
  std::vector<std::string> lines;
  std::map<size_t, unsigned> seen;
  size_t last_row = SIZE_MAX;
  for (const Message* line : episode.lines) {
    if (lines.size() == kMaxQuotes) break;
    if (std::exchange(last_row, line->row) != line->row && ++seen[line->row] <= 2)
      lines.push_back(label + line->quoted());
  }
  return lines;
}

std::string aftermath_text(const Episode& episode, const Message& line) {
  const std::string& who = episode.subject;
  switch (line.kind) {
    case Kind::io_error:
    case Kind::nvme_error: {
      if (line.values.contains("disk")) return "I/O failed on " + line.value("disk");
      const int64_t status = line.values.contains("sct")
                                 ? (line.number("sct") & 7) << 8 | (line.number("sc") & 0xff)
                                 : line.number("result");
      return fmt::format("{} failed with {}", line.value("command"), result_text(status));
    }
    case Kind::recovery: return who + " went into error recovery";
    case Kind::reconnected: return who + " reconnected";
    case Kind::connect_failed:
      if (!line.values.contains("result") || episode.has({Kind::reconnecting})) return "";
      return fmt::format("the connect of {} failed with {}", who,
                         result_text(line.number("result")));
    default: return "";
  }
}

bool is_test_name(std::string_view name) {
  return !name.empty() && name[0] != '-' && std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '-' && c <= '9') || c == '_';
  });
}

// Nothing of a log goes into a command unless it is a number or a test's name.
void add_command(Finding& finding) {
  const Value& facts = finding.facts;
  std::string command = "sudo rdmatrace record";
  std::string lead = facts["side"].text() == "target"
                         ? "To settle it, run this on the target and make it happen again:"
                         : "To settle it, run this and make it happen again:";
  const std::string test = finding.runs.empty() ? "" : finding.runs.begin()->second.test;
  const bool in_test = is_test_name(test);
  if (in_test || facts["operation"].text() == "reset") {
    command +=
        in_test ? " -- ./check " + test : " -- nvme reset /dev/" + facts["controller"].text();
    lead = "To settle it:";
  }
  finding.facts["record"] = command;
  finding.say(lead);
  finding.details.push_back({Detail::Style::frame, command});
}

}  // namespace

LogChecks::LogChecks(const Model& model)
    : model_(model),
      trace_end_(model.recording.trace_end().value_or(Time::min())),
      episodes_(find_episodes(model.messages.all())) {
  // The trace has seen how these began.
  std::erase_if(episodes_, [&](const Episode& episode) {
    const Message* trouble = episode.first_trouble();
    return !is_beyond_trace(trouble != nullptr ? *trouble : *episode.lines.back());
  });
  names_rdma_ =
      !model.recording.is_log() ||
      std::any_of(model.messages.all().begin(), model.messages.all().end(),
                  [](const Message& line) { return line.of_rdma || contains(line.text, "rdma"); });
}

void LogChecks::conclude(std::string_view kind, Conclusion& conclusion) const {
  using Half = void (*)(const LogChecks&, Conclusion&);
  static const std::map<std::string_view, Half> halves{
      {"mr-pool-failure", mr_pool_failure_in_log},
      {"mr-pool-empty", mr_pool_empty_in_log},
      {"slow-teardown", slow_teardown_in_log},
      {"stuck-call", stuck_call_in_log},
      {"command-timeout", command_timeout_in_log},
      {"connect-failed", connect_failed_in_log},
      {"bad-qp-transition", bad_qp_transition_in_log},
      {"post-failed", post_failed_in_log},
      {"stale-rkey", stale_rkey_in_log},
      {"completion-error", completion_error_in_log},
      {"cq-overflow", cq_overflow_in_log}};
  const auto half = halves.find(kind);
  if (half != halves.end()) half->second(*this, conclusion);
  if (!model_.recording.is_log()) return;
  const bool readable = half != halves.end() || kind == "kernel-oops";
  conclusion.cannot_tell(readable ? "a log cannot rule it out" : "a log does not show it");
}

Finding* LogChecks::add(Conclusion& conclusion, const Episode& episode, const Message& line,
                        std::string title) const {
  if (conclusion.findings().size() >= Incidents<Episode>::kLimit) {
    conclusion.cannot_tell(
        fmt::format("incidents past the first {} were left out", Incidents<Episode>::kLimit));
    return nullptr;
  }
  Finding& finding = conclusion.add(std::move(title), line.time, episode.lines.back()->time);
  finding.links.push_back(episode_link(episode));
  finding.recovered = episode.excuses(line);
  finding.evidence = quotes(episode, conclusion.sides().front().label);
  finding.facts = {{"log_only", true}};
  if (episode.subject.starts_with("nvme")) finding.facts["controller"] = episode.subject;
  for (const char* name : {"side", "device"}) {
    if (line.values.contains(name)) finding.facts[name] = line.value(name);
  }
  if (line.values.contains("qp")) finding.facts["qp_num"] = line.number("qp");
  if (line.values.contains("qid")) finding.facts["queue"] = line.number("qid");
  if (line.number("result") < 0) finding.facts["errno"] = errno_name(line.number("result"));
  if (!names_rdma_ && line.kind != Kind::hung_task)
    finding.say("No line says that this is RDMA; other transports log the same.");
  return &finding;
}

void LogChecks::complete(Finding& finding) const {
  if (!finding.facts.contains("log_only")) return;
  const auto episode = std::find_if(episodes_.begin(), episodes_.end(), [&](const Episode& one) {
    return !finding.links.empty() && finding.links.front() == episode_link(one);
  });
  if (episode != episodes_.end()) {
    std::set<size_t> told;
    for (const Message* line : episode->lines) {
      if (!told.insert(line->row).second) continue;
      std::string text = aftermath_text(*episode, *line);
      auto& known = finding.consequences;
      if (!text.empty() && std::find(known.begin(), known.end(), text) == known.end())
        known.push_back(std::move(text));
    }
    if (episode->end == Episode::End::given_up)
      finding.consequences.push_back(episode->subject + " gave up reconnecting and was removed");
  }
  finding.details.insert(finding.details.begin(), {Detail::Style::fact, "From the log only."});
  add_command(finding);
}

std::vector<Timing> LogChecks::resets() const {
  std::vector<Timing> timings;
  for (const Episode& episode : episodes_) {
    std::optional<Timing> timing = reset_timing(episode);
    if (!timing || timing->start <= trace_end_) continue;
    timing->born = timing->start;
    timing->start -= model_.start;
    timings.push_back(std::move(*timing));
  }
  return timings;
}

uint64_t count_like(const Episode& episode, const Message& line) {
  return std::count_if(episode.lines.begin(), episode.lines.end(), [&](const Message* other) {
    return other->row == line.row && other->value("status") == line.value("status");
  });
}

std::string place_text(const Episode& episode, const Message& line) {
  if (line.values.contains("qp"))
    return fmt::format("QP {} on {}", line.value("qp"), line.value("device"));
  if (line.values.contains("owner")) return owner_text({0, line.value("owner")});
  if (line.values.contains("device")) return line.value("device");
  return episode.subject.empty() ? "a QP" : episode.subject;
}

std::string result_text(int64_t result) {
  const auto value = static_cast<int>(result);
  return value > 0 ? "NVMe status " + nvme_status_text(value) : errno_text(value);
}

}  // namespace rdmatrace
