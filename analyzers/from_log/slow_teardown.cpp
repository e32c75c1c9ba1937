// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The phases of a reset, from the times of the few lines that it logs.
#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;

// The defaults; no line tells them.
constexpr Duration kAdminTimeout = 60s;
constexpr std::chrono::seconds kKeepAlive = 5s;

struct LoggedTeardown {
  const Message* start = nullptr;    // only `nvme reset` and a disconnect log one
  const Message* timeout = nullptr;  // of the Property Set that disables the controller
  const Message* down = nullptr;     // the first line after the teardown
  const Message* end = nullptr;
  const Message* expiry = nullptr;
  bool is_reset = true;

  std::optional<Interval> since_start(const Message* line) const {
    return start == nullptr || line == nullptr ? std::nullopt : interval(*start, *line);
  }
  // How long the target heard nothing, if the admin timeout was the default.
  std::optional<Duration> silence() const {
    const auto waited = since_start(timeout);
    if (!waited || waited->error > 1s || waited->time < kAdminTimeout) return std::nullopt;
    return waited->time - kAdminTimeout;
  }
};

std::optional<LoggedTeardown> teardown_of(const Episode& episode) {
  constexpr int64_t kControllerConfiguration = 0x14;
  LoggedTeardown teardown;
  teardown.start = episode.first({Kind::reset, Kind::removing});
  teardown.is_reset = !episode.has({Kind::removing});
  teardown.expiry = episode.first({Kind::keep_alive_expired});
  teardown.end = episode.first({Kind::queues_mapped, Kind::reconnecting});
  teardown.down = episode.first({Kind::creating_queues, Kind::queues_mapped, Kind::reconnecting,
                                 Kind::rejected, Kind::cm_failed, Kind::connect_failed});
  const Message* recovery = episode.first({Kind::recovery});
  const Message* timeout = nullptr;
  for (const Message* line : episode.lines) {
    if (line == teardown.down || line == recovery) break;
    if (line->kind == Kind::timeout && line->number("qid") == 0) timeout = line;
    if (timeout != nullptr && line->value("command") == "Property Set" &&
        line->number("offset") == kControllerConfiguration) {
      teardown.down = teardown.timeout = timeout;
      break;
    }
  }
  if (teardown.start != nullptr) return teardown;
  // A connect sets the same property, but ends if that fails.
  const bool went_on = episode.has({Kind::creating_queues, Kind::keep_alive_expired});
  return teardown.timeout != nullptr && went_on ? std::optional(teardown) : std::nullopt;
}

Phases phases_of(const LoggedTeardown& teardown) {
  Phases phases;
  const auto down = teardown.since_start(teardown.down);
  if (!down) return phases;
  phases.emplace_back("teardown", teardown.silence().value_or(down->time));
  if (teardown.silence()) phases.emplace_back("property_set", kAdminTimeout);
  if (const auto total = teardown.since_start(teardown.end))
    phases.emplace_back("reconnect", total->time - down->time);
  return phases;
}

void show_logged_phases(Finding& finding, const LoggedTeardown& teardown, int64_t queues) {
  const bool split = teardown.silence().has_value();
  for (const auto& [phase, time] : phases_of(teardown)) {
    finding.facts["phases"][std::string(phase)] = seconds(time);
    std::string text = "reconnecting";
    if (phase == "property_set") {
      text = "Property Set (offset 0x14) waiting for a reply, if the admin timeout is the default";
    } else if (phase == "teardown" && teardown.timeout != nullptr && !split) {
      text = "tearing down, then Property Set (offset 0x14) waiting for a reply; timed out";
    } else if (phase == "teardown") {
      text = "tearing down";
      if (queues > 0) {
        finding.facts["seconds_per_queue"] = seconds(time / queues);
        text += fmt::format(" {}, {} each", counted(queues, "I/O queue"), time_text(time / queues));
      }
      if (!split) text += ", and connecting the admin queue";
    }
    finding.details.push_back({Detail::Style::timed, text, time});
  }
}

void explain_unanswered(Finding& finding, const LoggedTeardown& teardown, int64_t queues) {
  const std::chrono::seconds keep_alive =
      teardown.expiry != nullptr ? 1s * teardown.expiry->number("seconds") : kKeepAlive;
  const std::optional<Duration> silence = teardown.silence();
  finding.facts["property_set_timed_out"] = true;
  if (teardown.expiry == nullptr && silence && *silence < keep_alive) {
    finding.blame("the target did not answer Property Set before the admin timeout.");
    finding.advice = "look at the target's log.";
    return;
  }
  Value& facts = finding.facts["keep_alive"] = {{"confirmed", teardown.expiry != nullptr}};
  if (teardown.expiry != nullptr) facts["seconds"] = keep_alive.count();
  finding.blame(
      fmt::format("the teardown outlasted the keep-alive. {}; with {} keep-alive of {} s it gives "
                  "up after {} to {} s{}. Property Set then waited out the admin timeout.",
                  silence ? "The target heard nothing for " + time_text(*silence)
                          : "The target hears nothing meanwhile",
                  teardown.expiry != nullptr ? "a" : "the default", keep_alive.count(),
                  keep_alive.count(), 2 * keep_alive.count(),
                  teardown.expiry != nullptr ? ", and it did drop a controller" : ""),
      false);
  finding.advice = "fewer I/O queues (nvme connect -i) or a longer keep-alive (-k).";
  if (!silence || *silence < keep_alive / 2 || queues <= 0) return;
  // The last keep-alive may be half a period old when the teardown starts.
  const int64_t safe_queues = Duration(keep_alive) / 2 / std::max(*silence / queues, Duration(1));
  const int64_t safe_seconds = (*silence * 2 / 5s + 1) * 5;
  facts.update({{"silent_seconds", seconds(*silence)},
                {"safe_queues", safe_queues},
                {"safe_seconds", safe_seconds}});
  finding.advice = safe_queues == 0 ? ""
                                    : fmt::format("at most {} in all (nvme connect -i {}) or ",
                                                  counted(safe_queues, "I/O queue"), safe_queues);
  finding.advice += fmt::format("a longer keep-alive (-k {}).", safe_seconds);
}

std::string logged_title(const std::string& what, const LoggedTeardown& teardown) {
  const auto total = teardown.since_start(teardown.end != nullptr ? teardown.end : teardown.down);
  if (!total || total->at_least() <= 0s) return what + " waited out the admin timeout";
  if (total->error > 1s || teardown.end == nullptr)
    return fmt::format("{} took at least {}", what, time_text(total->at_least()));
  return fmt::format("{} took {}", what, time_text(total->time));
}

}  // namespace

std::optional<Timing> reset_timing(const Episode& episode) {
  const auto teardown = teardown_of(episode);
  const auto total = teardown ? teardown->since_start(teardown->end) : std::nullopt;
  if (!total || total->error > 1s || !teardown->is_reset) return std::nullopt;
  Timing timing;
  timing.kind = "reset";
  timing.subject = episode.subject;
  timing.start = teardown->start->time;
  timing.total = total->time;
  timing.queues = episode.queues.value_or(0);
  timing.failed = teardown->end->kind == Kind::reconnecting;
  timing.phases = phases_of(*teardown);
  timing.phases.emplace_back("unassigned", 0s);
  return timing;
}

// A log does not part RDMA's time from the block layer's, so the wider of their limits holds.
void slow_teardown_in_log(const LogChecks& log, Conclusion& conclusion) {
  const Duration slow = conclusion.options().slow;
  for (const Episode& episode : log.episodes()) {
    const auto teardown = teardown_of(episode);
    if (!teardown || teardown->down == nullptr) continue;
    const int64_t queues = episode.queues.value_or(0);
    const auto down = teardown->since_start(teardown->down);
    const auto up = teardown->end != nullptr && teardown->end->kind == Kind::queues_mapped
                        ? interval(*teardown->down, *teardown->end)
                        : std::nullopt;
    // A reconnect that fails takes as long as its timeouts.
    const bool slow_down =
        teardown->timeout != nullptr ||
        (down && teardown->down->kind == Kind::creating_queues && down->at_least() >= slow * 5 &&
         down->at_least() / std::max<int64_t>(queues, 1) >= slow / 5);
    if (!slow_down && !(up && up->at_least() / std::max<int64_t>(10, queues) >= slow)) continue;

    const std::string operation = teardown->is_reset ? "reset" : "disconnect";
    Finding* finding = log.add(conclusion, episode, *episode.lines.front(),
                               logged_title(operation + " of " + episode.subject, *teardown));
    if (finding == nullptr) return;
    finding->recovered = false;
    finding->signature = slow_down ? "logged teardown" : "logged reconnect";
    finding->weight = (down ? down->time : 0s).count() + (teardown->timeout != nullptr ? 1 : 0);
    finding->facts.erase("side");
    finding->facts["operation"] = operation;
    if (episode.queues) finding->facts["queues"] = queues;
    if (const auto total = teardown->since_start(teardown->end); total && total->error <= 1s)
      finding->facts["seconds"] = seconds(total->time);
    if (down && down->error <= 1s && (!up || up->error <= 1s))
      show_logged_phases(*finding, *teardown, queues);
    if (teardown->timeout != nullptr) {
      explain_unanswered(*finding, *teardown, queues);
    } else {
      finding->blame(slow_down ? "the driver is slow to drain or destroy a QP, or to free its MRs."
                               : "setting up the queues again is slow; the teardown was not.",
                     !slow_down);
      finding->advice = "fewer queues (nvme connect -i).";
    }
  }
}

}  // namespace rdmatrace
