// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The faults of which a log has one line, and no more to say.
#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// `explain` sets the title.
template <typename Explain>
void report_each(const LogChecks& log, Conclusion& conclusion, Kind kind, Explain explain) {
  for (const Episode& episode : log.episodes()) {
    const Message* line = episode.first({kind});
    if (line == nullptr) continue;
    Finding* finding = log.add(conclusion, episode, *line, "");
    if (finding == nullptr) return;
    finding->count = count_like(episode, *line);
    finding->signature = fmt::format("logged {} {}", line->value("owner"), line->value("result"));
    if (line != episode.first_trouble()) finding->depth = Depth::aftermath;
    const int64_t result = line->number("result");
    explain(*finding, *line, place_text(episode, *line),
            result == 0 ? "" : " with " + result_text(result));
  }
}

}  // namespace

void bad_qp_transition_in_log(const LogChecks& log, Conclusion& conclusion) {
  report_each(
      log, conclusion, Kind::modify_failed,
      [](Finding& finding, const Message&, const std::string& place, const std::string& with) {
        finding.title = fmt::format("a modify of {} was refused{}", place, with);
        finding.say("The log names neither the states nor the attributes.");
        finding.advice = "check the attribute mask, and the state that the QP was in.";
      });
}

void post_failed_in_log(const LogChecks& log, Conclusion& conclusion) {
  report_each(
      log, conclusion, Kind::post_failed,
      [](Finding& finding, const Message& line, const std::string& place, const std::string& with) {
        finding.title =
            fmt::format("posting a {} on {} failed{}", line.value("request"), place, with);
        finding.advice = "check the QP's state, and the room in its queue.";
        if (line.values.contains("not_ready")) finding.blame("the QP was not in the state for it.");
        if (line.number("result") != kernel::kEnomem) return;
        finding.severity = Severity::warning;
        finding.blame("the queue was full. A later try may have got through.", false);
        finding.advice = "a lower queue depth.";
      });
}

void stale_rkey_in_log(const LogChecks& log, Conclusion& conclusion) {
  // Beside a trace, the check itself reads this line.
  if (log.model().recording.is_log())
    report_each(
        log, conclusion, Kind::bogus_invalidation,
        [](Finding& finding, const Message& line, const std::string& place, const std::string&) {
          finding.title = fmt::format("the peer of {} invalidated another key than {}", place,
                                      line.value("key"));
          finding.facts.update({{"reason", "invalidation-mismatch"}, {"rkey", line.value("key")}});
          finding.blame("the reply to a command invalidated a key that was not that command's.");
          finding.advice = "look at the target: it chooses the key that a reply invalidates.";
        });
  report_each(
      log, conclusion, Kind::invalidation_failed,
      [](Finding& finding, const Message& line, const std::string&, const std::string&) {
        finding.title = fmt::format("rxe could not invalidate key {}", line.value("key"));
        finding.signature = "logged invalidation";
        finding.facts.update({{"reason", "invalidation-failed"}, {"rkey", line.value("key")}});
        finding.blame("no MR has that key, or it has none any more.");
        finding.advice = "check that each key is invalidated once, after its registration.";
      });
}

void cq_overflow_in_log(const LogChecks& log, Conclusion& conclusion) {
  report_each(
      log, conclusion, Kind::cq_full,
      [](Finding& finding, const Message& line, const std::string& place, const std::string&) {
        finding.title =
            fmt::format("CQ {} on {} was full and dropped a completion", line.value("cq"), place);
        finding.facts["cq_number"] = line.value("cq");
        finding.blame("more requests were under way than the CQ has room for.");
        finding.advice = "size the CQ for all of its QPs' queues together, or poll it sooner.";
      });
}

}  // namespace rdmatrace
