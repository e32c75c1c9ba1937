// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Why a Connect command failed, where the log tells more than its status.
#include <fmt/format.h>

#include "analyzers/findings/finding.h"
#include "analyzers/model/log/episodes.h"
#include "base/text.h"
#include "protocols/nvme/nvme.h"

namespace rdmatrace::nvme {
namespace {

using namespace std::chrono_literals;

// The host sends no keep-alive while it sets its queues up.
bool explain_slow_setup(Finding& finding, const Episode& episode, const LogLine& refusal) {
  constexpr Duration kDefaultKeepAlive = 5s;
  const LogLine* start = episode.first({Message::Kind::creating_queues});
  const auto time = start == nullptr ? std::nullopt : interval(*start, refusal);
  if (!time || time->at_least() < kDefaultKeepAlive ||
      !refusal.value("field").starts_with("cntlid"))
    return false;
  const int64_t safe_seconds = (time->time * 2 / 5s + 1) * 5;
  finding.facts["keep_alive"] = {{"confirmed", episode.has({Message::Kind::keep_alive_expired})},
                                 {"silent_seconds", seconds(time->time)},
                                 {"safe_seconds", safe_seconds}};
  finding.blame(
      fmt::format("creating {} took {}. The target hears nothing meanwhile, and drops the "
                  "controller when its keep-alive runs out, by default after 5 s.",
                  counted(start->number("queues"), "I/O queue"), time_text(time->time)),
      false);
  finding.advice =
      fmt::format("on the host, a longer keep-alive (nvme connect -k {}) or fewer I/O queues (-i).",
                  safe_seconds);
  return true;
}

}  // namespace

bool explain_logged_login(Finding& finding, const Episode& episode, int status) {
  constexpr int kAbortedByHost = 0x371;
  if (status == kernel::kExdev) {
    finding.blame(
        "this machine did not send the Connect command: the queue is mapped only to CPUs that are "
        "offline, which gives EXDEV (-18).");
    finding.advice = "bring those CPUs online, or connect with fewer I/O queues (nvme connect -i).";
    return true;
  }
  if (status == kAbortedByHost) {
    finding.blame("the Connect command got no answer, and the host gave it up.",
                  episode.has({Message::Kind::timeout, Message::Kind::other_transport}));
    finding.advice = "look at the target's log for that time, and at the network between the two.";
    return true;
  }
  const LogLine* refusal = episode.first({Message::Kind::connect_refused});
  return refusal != nullptr && explain_slow_setup(finding, episode, *refusal);
}

}  // namespace rdmatrace::nvme
