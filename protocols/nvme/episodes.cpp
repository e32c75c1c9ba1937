// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the few lines of a reset or a timeout tell.
#include <fmt/format.h>

#include "analyzers/model/log/episodes.h"
#include "base/text.h"
#include "protocols/nvme/nvme.h"

namespace rdmatrace::nvme {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;

// The default; no line tells it.
constexpr Duration kAdminTimeout = 60s;

// The timeout of the Property Set that disables the controller; null if there is none.
const LogLine* unanswered_farewell(const Episode& episode, const LogLine* down) {
  constexpr int64_t kControllerConfiguration = 0x14;
  const LogLine* recovery = episode.first({Kind::recovery});
  const LogLine* timeout = nullptr;
  for (const LogLine* line : episode.lines) {
    if (line == down || line == recovery) break;
    if (line->kind == Kind::timeout && line->number("qid") == 0) timeout = line;
    if (timeout != nullptr && line->value("command") == "Property Set" &&
        line->number("offset") == kControllerConfiguration)
      return timeout;
  }
  return nullptr;
}

void add_parts(LoggedTeardown& teardown) {
  const std::optional<Duration>& silence = teardown.silence.length;
  const Duration time = silence.value_or(teardown.down->time);
  std::string text = "tearing down";
  if (!teardown.farewell.empty() && !silence) {
    text += ", then Property Set (offset 0x14) waiting for a reply; timed out";
  } else {
    if (const uint64_t queues = teardown.silence.channels; queues != 0) {
      teardown.per_queue = time / queues;
      text +=
          fmt::format(" {}, {} each", counted(queues, "I/O queue"), time_text(*teardown.per_queue));
    }
    if (!silence) text += ", and connecting the admin queue";
  }
  teardown.parts.push_back({"teardown", text, time});
  if (silence)
    teardown.parts.push_back(
        {"property_set",
         "Property Set (offset 0x14) waiting for a reply, if the admin timeout is the default",
         kAdminTimeout});
  if (teardown.total)
    teardown.parts.push_back(
        {"reconnect", "reconnecting", teardown.total->time - teardown.down->time});
}

}  // namespace

// Before Linux 6.8 the line has no opcode, but a failed Property Set follows with its own.
std::string logged_command(const Episode& episode, const Message& line) {
  const bool named = line.has("opcode");
  if (named ? line.number("opcode") == kFabricsOpcode : line.number("qid") == 0) {
    const LogLine* next = episode.first({Kind::command_failed, Kind::connect_refused});
    if (next != nullptr && next->kind == Kind::connect_refused) return "Connect";
    if (next != nullptr && next->value("command").starts_with("Property"))
      return next->value("command");
  }
  return named ? command_text(line.number("qid"), line.number("opcode"), std::nullopt)
               : "a command";
}

std::optional<LoggedTeardown> read_teardown(const Episode& episode) {
  // Only `nvme reset` and a disconnect announce themselves.
  LoggedTeardown teardown{
      .start = episode.first({Kind::reset, Kind::removing}),
      .end = episode.first({Kind::creating_queues, Kind::queues_mapped, Kind::reconnecting,
                            Kind::rejected, Kind::cm_failed, Kind::connect_failed}),
      .is_reset = !episode.has({Kind::removing})};
  const LogLine* timeout = unanswered_farewell(episode, teardown.end);
  // A connect sets the same property, but ends if that fails.
  if (teardown.start == nullptr &&
      (timeout == nullptr || !episode.has({Kind::creating_queues, Kind::keep_alive_expired})))
    return std::nullopt;
  if (timeout != nullptr) teardown.end = timeout;

  const auto between = [](const LogLine* from, const LogLine* to) {
    return from == nullptr || to == nullptr ? std::nullopt : interval(*from, *to);
  };
  const LogLine* last = episode.first({Kind::queues_mapped, Kind::reconnecting});
  teardown.down = between(teardown.start, teardown.end);
  teardown.total = between(teardown.start, last);
  teardown.ended = last != nullptr;
  teardown.failed = teardown.ended && last->kind == Kind::reconnecting;
  if (!teardown.failed) teardown.up = between(teardown.end, last);
  teardown.down_is_exact = teardown.end != nullptr && teardown.end->kind == Kind::creating_queues;

  Silence& silence = teardown.silence;
  silence.channels = std::max<int64_t>(episode.queues.value_or(0), 0);
  if (timeout != nullptr) {
    teardown.farewell = "Property Set";
    silence.timed_out = true;
    if (teardown.down && teardown.down->error <= 1s && teardown.down->time >= kAdminTimeout)
      silence.length = teardown.down->time - kAdminTimeout;
  }
  if (const LogLine* expiry = episode.first({Kind::keep_alive_expired})) {
    silence.expired = true;
    silence.keep_alive = 1s * expiry->number("seconds");
  }
  if (teardown.down) add_parts(teardown);
  return teardown;
}

}  // namespace rdmatrace::nvme
