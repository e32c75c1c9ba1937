// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A hung task whose stack leads into RDMA.
#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// By the function's name, since it may be built in.
bool starts_like(std::string_view function, std::string_view starts) {
  function.remove_prefix(std::min(function.find_first_not_of('_'), function.size()));
  const auto all = split(starts, " ");
  return std::any_of(all.begin(), all.end(),
                     [&](std::string_view start) { return function.starts_with(start); });
}

// A verb, where there is one: its callers only wait for it, and the rest is its driver's.
const Message* blocked_call(const std::vector<const Message*>& frames) {
  for (const std::string_view starts :
       {"ib_drain_qp", "ib_ rdma_",
        "cma_ ucma_ iw_cm cm_destroy rxe_ siw_ mlx5_ib_ mlx4_ib_ c4iw_ "
        "nvme_rdma_ nvmet_rdma_ srp_ srpt_ iser_ isert_ rtrs_"}) {
    for (const Message* frame : frames) {
      if (starts_like(frame->value("function"), starts)) return frame;
    }
  }
  return nullptr;
}

void explain_hung_task(const LogChecks& log, Conclusion& conclusion, const Message& line,
                       const std::vector<const Message*>& frames) {
  const Message* call = blocked_call(frames);
  if (call == nullptr || !log.is_beyond_trace(line)) return;
  const std::string function = call->value("function");
  Episode episode;
  episode.add(line);
  Finding* finding = log.add(
      conclusion, episode, line,
      fmt::format("{} has not returned after more than {} s", function, line.value("seconds")));
  if (finding == nullptr) return;
  finding->signature = function;
  finding->weight = line.number("seconds");
  Stack stack;
  for (const Message* frame : frames) stack.frames.emplace_back(trim(frame->text));
  // In "NAME:PID" the name may hold colons too.
  const std::string task = line.value("task");
  const size_t colon = std::min(task.rfind(':'), task.size());
  finding->facts.update({{"function", function},
                         {"seconds", line.number("seconds")},
                         {"task", task.substr(0, colon)},
                         {"asleep_in", sleeping_place(stack)},
                         {"stack", stack.frames}});
  show_stack(*finding, task + " was blocked in:", stack);
  finding->say("The log does not tell whether it returned later.");
  finding->advice =
      "look at what it waits for; `echo w >/proc/sysrq-trigger` logs the other blocked tasks.";
}

}  // namespace

void stuck_call_in_log(const LogChecks& log, Conclusion& conclusion) {
  const std::deque<Message>& lines = log.model().messages.all();
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (line->kind != Kind::hung_task) continue;
    constexpr size_t kMaxFrames = 64;
    std::vector<const Message*> frames;
    unsigned traces = 0;
    for (auto next = line + 1; next != lines.end() && frames.size() < kMaxFrames; ++next) {
      const std::optional<Interval> gap = interval(*line, *next);
      traces += next->kind == Kind::call_trace ? 1 : 0;
      if (is_any(*next, {Kind::hung_task, Kind::oops}) || traces > 1 ||
          (gap && gap->at_least() > std::chrono::seconds(5)))
        break;
      if (next->kind == Kind::frame) frames.push_back(&*next);
    }
    explain_hung_task(log, conclusion, *line, frames);
  }
}

}  // namespace rdmatrace
