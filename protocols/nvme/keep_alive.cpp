// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include "analyzers/findings/finding.h"
#include "base/text.h"
#include "protocols/nvme/nvme.h"

namespace rdmatrace::nvme {
namespace {

using namespace std::chrono_literals;

std::string_view outcome_text(const Silence& silence) {
  if (!silence.measured) return silence.expired ? ", and it did drop a controller" : "";
  return silence.expired ? ", and its log shows that it dropped the controller"
                         : ", so it had probably dropped the controller";
}

// The last keep-alive may be half a period old when the teardown starts.
void advise(Finding& finding, Duration length, Duration keep_alive, uint64_t queues) {
  const int64_t safe_queues = keep_alive / 2 / std::max<Duration>(length / queues, Duration(1));
  const int64_t safe_seconds = (length * 2 / 5s + 1) * 5;
  finding.facts["keep_alive"].update({{"silent_seconds", seconds(length)},
                                      {"safe_queues", safe_queues},
                                      {"safe_seconds", safe_seconds}});
  finding.advice = safe_queues == 0 ? ""
                                    : fmt::format("at most {} in all (nvme connect -i {}) or ",
                                                  counted(safe_queues, "I/O queue"), safe_queues);
  finding.advice += fmt::format("a longer keep-alive (-k {}).", safe_seconds);
}

}  // namespace

// While it tears down, the host sends at most the keep-alive that was already scheduled. The target
// looks for traffic once a period, so it gives up after one to two periods of silence.
bool explain_silence(Finding& finding, const Silence& silence) {
  constexpr std::chrono::seconds kDefault = 5s;
  const std::chrono::seconds period = silence.keep_alive.value_or(kDefault);
  const Duration enough = silence.expired ? Duration(period) / 2 : period;
  if (period == 0s || (silence.length && *silence.length < enough)) return false;

  Value& facts = finding.facts["keep_alive"] = {{"confirmed", silence.expired}};
  if (silence.keep_alive) facts["seconds"] = period.count();
  finding.blame(
      fmt::format("the teardown outlasted the keep-alive. {}; with {} keep-alive of {} s it gives "
                  "up after {} to {} s{}. Property Set then {}.",
                  silence.length
                      ? "The target heard nothing for up to " + time_text(*silence.length)
                      : "The target hears nothing meanwhile",
                  silence.keep_alive ? "a" : "the default", period.count(), period.count(),
                  2 * period.count(), outcome_text(silence),
                  silence.timed_out ? "waited out the admin timeout" : "failed"),
      silence.expired && silence.measured);
  finding.advice = "fewer I/O queues (nvme connect -i) or a longer keep-alive (-k).";
  if (silence.length && silence.channels != 0)
    advise(finding, *silence.length, period, silence.channels);
  return true;
}

}  // namespace rdmatrace::nvme
