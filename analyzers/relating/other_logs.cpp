// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/relating/other_logs.h"

#include <algorithm>

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

bool is_from_log(const Finding& finding) { return finding.source != Finding::Source::probes; }

bool is_at_target_alone(const Finding& finding) {
  return finding.facts["side"].text() == "target" && !finding.facts.contains("controller");
}

// What a finding would have caused on the other machine, or follows from there.
enum class Sign { none, no_resources, refused_command, keep_alive };

Sign sign_as_cause(const Finding& finding) {
  if (finding.facts.contains("keep_alive") && !finding.facts["keep_alive"]["confirmed"].is_true())
    return Sign::keep_alive;
  if (!is_at_target_alone(finding)) return Sign::none;
  if (finding.kind == "connect-failed" && !finding.facts.contains("errno"))
    return Sign::refused_command;
  return finding.kind == "connect-failed" || finding.kind == "mr-pool-failure" ||
                 (finding.kind == "post-failed" && !finding.consequences.empty())
             ? Sign::no_resources
             : Sign::none;
}

Sign sign_as_effect(const Finding& finding) {
  const Value& facts = finding.facts;
  if (facts.contains("keep_alive_seconds") && is_at_target_alone(finding)) return Sign::keep_alive;
  if (facts.contains("session_forgotten") && is_at_target_alone(finding)) return Sign::keep_alive;
  if (finding.kind != "connect-failed" || facts.contains("keep_alive")) return Sign::none;
  const std::string stage = facts["stage"].text();
  const std::string refused_for = facts["refused_for"].text();
  if (stage == "above-rdma" || refused_for == "request") return Sign::refused_command;
  const bool no_resources = refused_for == "resources" || facts["errno"].text() == "ECONNRESET";
  return stage == "rejected" && no_resources ? Sign::no_resources : Sign::none;
}

// The console tells more of a call that had not returned when the trace ended.
bool goes_on_in(const Finding& traced, const Finding& logged) {
  const auto same = [&](const char* fact) {
    return traced.facts.contains(fact) && logged.facts[fact] == traced.facts[fact];
  };
  return traced.trace == logged.trace && traced.end >= logged.begin &&
         logged.kind != "kernel-oops" && (same("function") || same("controller"));
}

void adopt(Finding& cause, const Finding& effect, const std::string& lead) {
  constexpr size_t kMaxLines = 16;
  const auto add = [](std::vector<std::string>& to, const std::string& text) {
    if (to.size() < kMaxLines && std::find(to.begin(), to.end(), text) == to.end())
      to.push_back(text);
  };
  cause.consequence_kinds.insert(effect.kind);
  cause.consequence_kinds.insert(effect.consequence_kinds.begin(), effect.consequence_kinds.end());
  add(cause.consequences,
      lead + (effect.as_consequence.empty() ? effect.title : effect.as_consequence));
  for (const std::string& line : effect.evidence) add(cause.evidence, line);
}

std::string console_note(const Recording& recording) {
  const auto count = [&](const char* key) {
    return parse_number<uint64_t>(recording.setting("console", key)).value_or(0);
  };
  std::string note = fmt::format("{} adds {}. ", recording.setting("console", "file"),
                                 counted(count("added_lines"), "line"));
  if (count("shared_lines") == 0) {
    note += "It shares none with the trace, so it is only assumed to be of the same boot.";
  } else {
    note += fmt::format(
        "It shares {} with the trace, by {}.", grouped(count("shared_lines")),
        recording.setting("console", "matched_by") == "text" ? "text alone" : "time and text");
  }
  if (count("earlier_lines") != 0) {
    note += fmt::format(" Left out, as older than the trace: {}; analyze the file alone for those.",
                        counted(count("earlier_lines"), "line"));
  }
  return note;
}

}  // namespace

void fold_across_logs(std::vector<Finding>& findings) {
  if (std::none_of(findings.begin(), findings.end(), is_from_log)) return;
  // Of each trace's repeats, the heaviest is the one that will be shown.
  std::map<Sign, std::map<size_t, Finding*>> causes;
  std::vector<Finding*> stuck;
  for (Finding& finding : findings) {
    if (finding.kind == "stuck-call" && !is_from_log(finding)) stuck.push_back(&finding);
    const Sign sign = finding.recovered ? Sign::none : sign_as_cause(finding);
    if (sign == Sign::none) continue;
    Finding*& cause = causes[sign][finding.trace];
    if (cause == nullptr || finding.weight > cause->weight) cause = &finding;
  }
  for (Finding& effect : findings) {
    const auto call = std::find_if(stuck.begin(), stuck.end(), [&](const Finding* traced) {
      return effect.source == Finding::Source::log && goes_on_in(*traced, effect);
    });
    Finding* nearest = call == stuck.end() ? nullptr : *call;
    const auto distance = [&](const Finding* cause) {
      return std::max(cause->trace, effect.trace) - std::min(cause->trace, effect.trace);
    };
    for (const auto& [trace, cause] : causes[sign_as_effect(effect)]) {
      if (trace != effect.trace &&
          (cause->source == Finding::Source::log || effect.source == Finding::Source::log) &&
          !cause->kind.empty() && (nearest == nullptr || distance(cause) < distance(nearest)))
        nearest = cause;
    }
    if (nearest == nullptr) continue;
    adopt(*nearest, effect, nearest->trace == effect.trace ? "" : "probably, in ");
    effect.kind.clear();
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.kind.empty(); });
}

std::vector<std::string> log_notes(const Model& model) {
  if (model.recording.trace_end()) return {console_note(model.recording)};
  if (!model.recording.is_log()) return {};
  const std::deque<LogLine>& lines = model.log.all();
  const auto known = std::count_if(lines.begin(), lines.end(), [](const LogLine& line) {
    return is_telling(line.kind) || is_of_stack(line.kind);
  });
  std::vector<std::string> notes{
      fmt::format("{} known. A log can show a fault but rule none out; for that, record: `sudo "
                  "rdmatrace record -- COMMAND`.",
                  counted(known, "line"))};
  if (lines.empty()) return notes;
  const Message::Stamp& stamp = lines.back().stamp();
  if (stamp.clock == LogClock::none) {
    notes.emplace_back("It has no times, so nothing in it can be timed.");
  } else if (stamp.stretch != 0) {
    notes.emplace_back(
        "`dmesg -H` drops the seconds whenever a minute begins; plain `dmesg` has them.");
  } else if (stamp.resolution > Duration()) {
    notes.push_back(fmt::format("Its times are good to {} only.", time_text(stamp.resolution)));
  }
  return notes;
}

}  // namespace rdmatrace
