// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// MR pools that could not be filled, or ran empty.
#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// The line that names the pool has no errno; the next one on the same side has.
int64_t pool_error(const Episode& episode, const Message& failure) {
  for (const Message* line : episode.lines) {
    const bool same_side = line->value("side") == failure.value("side") ||
                           (line->kind == Kind::connect_failed && failure.values.contains("nvme"));
    if (line->time >= failure.time && same_side && line->number("result") < 0)
      return line->number("result");
  }
  return 0;
}

// Queues are set up in turn, so all before the failed one did fit.
void explain_pool_demand(Finding& finding, const Episode& episode, const Message& line) {
  const uint64_t size = line.number("size");
  const bool host = line.values.contains("qid");
  const uint64_t qid = line.number("qid");
  const Message* creating = episode.first({Kind::creating_queues});
  const uint64_t told = creating == nullptr ? 0 : creating->number("queues");
  if (host && qid == 0) {
    finding.facts["queues_that_fit"] = 0;
    finding.say(fmt::format("Demand: the admin queue alone needs {}, so no I/O queue would fit.",
                            counted(size, "MR")));
    finding.advice = "free some MRs; `rdma resource show` counts them.";
    return;
  }
  const uint64_t queues = std::max(told, qid);
  finding.advice = "fewer queues (nvme connect -i) or shallower ones (-Q).";
  if (queues == 0) {
    finding.say(
        fmt::format("Demand: {} for each queue that a host connects.", counted(size, "MR")));
    return;
  }
  finding.facts["demand"] = {
      {"queues", queues}, {"depth", size}, {"sides", 1}, {"mrs", queues * size}};
  finding.say(fmt::format("Demand: {}{} x {} = {} on this side.", told == 0 ? "at least " : "",
                          counted(queues, "I/O queue"), counted(size, "MR"),
                          counted(queues * size, "MR")));
  if (!host) return;
  const uint64_t fit = qid - 1;
  finding.facts["queues_that_fit"] = fit;
  finding.say(fmt::format("{} did fit: the I/O queues got at least {} and fewer than {}.",
                          counted(fit, "queue"), counted(fit * size, "MR"), grouped(qid * size)));
  finding.advice = fit == 0
                       ? "shallower queues (nvme connect -i 1 -Q 16)."
                       : fmt::format("at most {} (nvme connect -i {}), or shallower ones (-Q).",
                                     counted(fit, "I/O queue"), fit);
}

void explain_pool(Finding& finding, const Episode& episode, const Message& line) {
  const int64_t error = pool_error(episode, line);
  if (error != 0) {
    finding.facts["errno"] = errno_name(error);
    finding.say(fmt::format("The allocation returned {}.", result_text(error)));
  }
  const bool refused = error == kernel::kEopnotsupp;
  // The same request was granted for the queues before.
  const bool ran_out = !refused && (line.number("qid") > 1 || error == kernel::kEnomem);
  finding.facts["cause"] = refused ? "parameter" : "unknown";
  if (line.values.contains("size")) {
    finding.facts["pool_size"] = line.number("size");
    if (!refused) explain_pool_demand(finding, episode, line);
  } else {
    finding.advice = "fewer channels, or fewer commands at once.";
  }
  if (refused) {
    finding.blame("a refused parameter: the device does not support this kind of MR.", false);
    finding.advice = "a driver that supports this kind of MR; fewer queues will not help.";
  } else if (ran_out) {
    finding.blame("the device ran out of MRs, or of the memory for them.", false);
  } else {
    finding.say("The log does not tell whether a limit, memory or a parameter is to blame.");
  }
}

}  // namespace

void mr_pool_failure_in_log(const LogChecks& log, Conclusion& conclusion) {
  for (const Episode& episode : log.episodes()) {
    const Message* line = episode.first({Kind::pool_failed});
    if (line == nullptr) continue;
    const std::string pool = line->values.contains("integrity") ? "integrity MR pool" : "MR pool";
    const std::string whose =
        !line->values.contains("qid")
            ? line->values.contains("owner") ? place_text(episode, *line) : "a target's queue"
        : line->number("qid") == 0
            ? episode.subject + " admin queue"
            : fmt::format("{} queue {}", episode.subject, line->value("qid"));
    Finding* finding = log.add(conclusion, episode, *line,
                               fmt::format("the {} of {} could not be filled", pool, whose));
    if (finding == nullptr) return;
    finding->signature =
        fmt::format("logged by {} {}", line->value("side"), pool_error(episode, *line));
    finding->count = count_like(episode, *line);
    if (line->values.contains("function")) finding->facts["function"] = line->value("function");
    explain_pool(*finding, episode, *line);
  }
}

void mr_pool_empty_in_log(const LogChecks& log, Conclusion& conclusion) {
  for (const Episode& episode : log.episodes()) {
    const Message* line = episode.first({Kind::pool_empty});
    if (line == nullptr) continue;
    Finding* finding =
        log.add(conclusion, episode, *line, "no MR was left in a pool of " + episode.subject);
    if (finding == nullptr) return;
    finding->signature = "logged";
    finding->count = count_like(episode, *line);
    finding->say("Mapping an I/O returned EAGAIN (-11), which is nvme's answer to an empty pool.");
    finding->blame(
        "more MRs are needed at once than the pool was sized for, or some were never "
        "put back.",
        false);
    finding->advice = "a lower queue depth or smaller transfers.";
  }
}

}  // namespace rdmatrace
