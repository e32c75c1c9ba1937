// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Commands that the host gave up on, and keep-alives that the target waited for in vain.
#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// Before Linux 6.8 the line has no opcode, but a failed Property Set follows with its own.
std::string logged_command(const Episode& episode, const Message& line) {
  const bool admin = line.number("qid") == 0;
  const int64_t opcode = line.values.contains("opcode") ? line.number("opcode") : -1;
  constexpr int64_t kFabrics = 0x7f;
  if (opcode == kFabrics || (opcode < 0 && admin)) {
    const Message* next = episode.first({Kind::nvme_error, Kind::connect_refused});
    if (next != nullptr && next->kind == Kind::connect_refused) return "Connect";
    if (next != nullptr && next->value("command").starts_with("Property"))
      return next->value("command");
  }
  static const std::map<std::pair<bool, int64_t>, std::string> names{
      {{true, 2}, "Get Log Page"}, {{true, 6}, "Identify"}, {{true, 0x18}, "Keep Alive"},
      {{false, 0}, "Flush"},       {{false, 1}, "Write"},   {{false, 2}, "Read"}};
  const auto name = names.find({admin, opcode});
  return name != names.end() ? name->second : opcode < 0 ? "a command" : "command " + hex(opcode);
}

void explain_logged_timeout(const LogChecks& log, Conclusion& conclusion, const Episode& episode,
                            const Message& line) {
  const std::string command = logged_command(episode, line);
  const std::string queue = line.number("qid") == 0 ? "admin queue" : "queue " + line.value("qid");
  Finding* finding = log.add(conclusion, episode, line,
                             fmt::format("{} timed out on {} {}", command, episode.subject, queue));
  if (finding == nullptr) return;
  finding->depth = Depth::timeout;
  finding->signature = "logged";
  finding->count = count_like(episode, line);
  finding->facts.update({{"command", command}, {"tag", line.number("tag")}});
  finding->say("A log does not tell whether the command was sent, or whether a reply came.");
  finding->advice = "look at the target's log for the same time, and at its backing device.";
}

void explain_expiry(const LogChecks& log, Conclusion& conclusion, const Episode& episode,
                    const Message& line) {
  Finding* finding =
      log.add(conclusion, episode, line,
              fmt::format("the target dropped controller {}: its keep-alive of {} s had expired",
                          line.value("cntlid"), line.value("seconds")));
  if (finding == nullptr) return;
  finding->severity = Severity::warning;
  finding->depth = Depth::aftermath;
  finding->signature = "keep-alive";
  finding->facts.update({{"command", "Keep Alive"},
                         {"cntlid", line.number("cntlid")},
                         {"keep_alive_seconds", line.number("seconds")}});
  finding->say("The host died, was cut off, or was busy with a slow teardown of its queues.");
  finding->advice = "analyze the host's log together with this one.";
}

}  // namespace

void command_timeout_in_log(const LogChecks& log, Conclusion& conclusion) {
  for (const Episode& episode : log.episodes()) {
    if (const Message* line = episode.first({Kind::timeout}))
      explain_logged_timeout(log, conclusion, episode, *line);
    if (const Message* line = episode.first({Kind::keep_alive_expired}))
      explain_expiry(log, conclusion, episode, *line);
  }
}

}  // namespace rdmatrace
