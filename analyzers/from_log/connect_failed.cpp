// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Connections that failed, with the numbers in their lines decoded.
#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"
#include "rdma/reject_reasons.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

constexpr const char* kAskThePeer = "analyze the peer's log together with this one.";
constexpr const char* kCheckListener = "check that the target listens on that address and port.";

struct LoggedProblem {
  std::string stage;
  std::string text;
  std::string advice = kAskThePeer;
  Value facts = Value::object();
};

// The same bytes as in a reject's private data.
std::optional<ConsumerReject> logged_reject(const Message& line) {
  const bool srp = line.values.contains("srp_status");
  const auto status = static_cast<uint32_t>(line.number(srp ? "srp_status" : "nvme_status"));
  const auto byte = [&](unsigned index) { return static_cast<uint8_t>(status >> (8 * index)); };
  const std::array<uint8_t, 8> data =
      srp ? std::array<uint8_t, 8>{0xc2, 0, 0, 0, byte(3), byte(2), byte(1), byte(0)}
          : std::array<uint8_t, 8>{0, 0, byte(0), byte(1)};
  return decode_reject_data(srp ? "ib_srp" : "nvme_rdma", data);
}

LoggedProblem rejection(const Message& line) {
  constexpr int kNoListener = 8;
  const auto status = static_cast<int>(line.number("status"));
  LoggedProblem problem{"rejected", "rejected"};
  if (status != 0) {
    problem.text += fmt::format(" with status {} ({})", status, reject_reason_text(status));
    problem.facts[status < 0 ? "errno" : "status"] =
        status < 0 ? Value(errno_name(status)) : Value(status);
  }
  if (const auto reject = logged_reject(line)) {
    problem.text += fmt::format(
        "{} {} status {} ({})", status != 0 ? "," : " with", reject->protocol,
        reject->protocol == "srp" ? hex(reject->status) : std::to_string(reject->status),
        reject->text);
    problem.facts[reject->protocol + "_status"] = reject->status;
    problem.facts["consumer_reason"] = reject->text;
  }
  if (status == kNoListener || status == kernel::kEconnrefused) problem.advice = kCheckListener;
  return problem;
}

LoggedProblem cm_problem(const Message& line) {
  const int64_t result = line.number("result");
  const std::string status = result == 0 ? "" : ": " + result_text(result);
  const std::string stage = line.value("stage");
  // siw learns of a refusal within the call.
  if (result == kernel::kEconnrefused)
    return {"rejected", "rejected with " + result_text(result), kCheckListener};
  if (stage == "address" || (stage.empty() && result == kernel::kEnodev)) {
    return {"address",
            (result == kernel::kEnodev ? "no RDMA device serves the route to that address"
                                       : "the address could not be resolved") +
                status,
            "check with `rdma link` that the interface towards that address has an RDMA device."};
  }
  if (stage == "route") return {stage, "no route was found" + status};
  if (result == kernel::kEtimedout) {
    return {"handshake", "the address did not resolve in time, or the peer did not answer" + status,
            "check the address, and the network between the two."};
  }
  return {stage.empty() ? "unknown" : stage, "the RDMA connection could not be set up" + status};
}

LoggedProblem above_rdma(const Episode& episode, const Message& line) {
  const Message* last = episode.first({Kind::connect_failed});
  const int64_t result =
      last == nullptr || last->time < line.time ? line.number("result") : last->number("result");
  LoggedProblem problem{
      "above-rdma", "RDMA connected, and the Connect command failed",
      "check the NQNs, the allowed hosts and the keys; the target's log names what it disliked."};
  if (result != 0) problem.text += " with " + result_text(result);
  if (result > 0) problem.facts["status"] = result;
  if (line.values.contains("why")) problem.text += ": " + line.value("why");
  if (line.values.contains("field"))
    problem.text += ", about " + line.value("field").substr(0, line.value("field").find(':'));
  return problem;
}

LoggedProblem problem_of(const Episode& episode, const Message& line) {
  if (line.kind == Kind::rejected) return rejection(line);
  if (line.kind == Kind::connect_refused || line.values.contains("qid"))
    return above_rdma(episode, line);
  if (is_any(line, {Kind::cm_failed, Kind::connect_failed})) return cm_problem(line);
  const std::string why =
      line.kind == Kind::target_refused
          ? line.value("why")
          : "its queue could not be set up: " + result_text(line.number("result"));
  return {"rejected-here", why,
          "look at the target's settings; the peer was told no more than this."};
}

void explain_logged_connect(Finding& finding, const Episode& episode, const Message& line,
                            const LoggedProblem& problem) {
  finding.depth = Depth::failed_connect;
  finding.signature = "logged " + problem.text;
  finding.as_consequence = finding.title + ": " + problem.text;
  finding.facts["stage"] = problem.stage;
  finding.facts.update(problem.facts);
  finding.blame(problem.text + ".");
  finding.advice = problem.advice;
  const Message* refusal = episode.first({Kind::target_refused});
  if (refusal != nullptr && refusal != &line)
    finding.say("The target says: " + refusal->value("why") + ".");
  // A host that connects its admin queue always sends 0xffff.
  if (line.values.contains("garbled")) {
    finding.blame(
        "the target read other data than the host sent. On rxe with pages over 4 KiB "
        "that is lost-page-offset, which corrupts memory.",
        false);
    finding.advice = "a kernel with 4 KiB pages, if this is rxe.";
  }
  // Somebody may have taken the target away on purpose.
  if (episode.has({Kind::reconnecting}) && episode.end != Episode::End::given_up)
    finding.severity = Severity::warning;
}

}  // namespace

// Only an attempt's first failure counts; the lines behind it just pass it on.
void connect_failed_in_log(const LogChecks& log, Conclusion& conclusion) {
  for (const Episode& episode : log.episodes()) {
    const bool at_target = episode.subject.empty();
    std::map<std::string, size_t> seen;
    bool told = false;
    for (const Message* line : episode.lines) {
      told &= line->kind != Kind::reconnecting;
      const bool fails =
          at_target
              ? is_any(*line, {Kind::target_refused, Kind::target_failed, Kind::target_step_failed})
              : is_any(*line, {Kind::rejected, Kind::cm_failed, Kind::connect_refused,
                               Kind::connect_failed});
      // This side's own pool failed; the aftermath says so.
      told |= line->kind == Kind::pool_failed && line->value("side") != "target";
      if (!fails || std::exchange(told, true)) continue;
      const LoggedProblem problem = problem_of(episode, *line);
      const auto [same, added] = seen.try_emplace(problem.text, conclusion.findings().size());
      if (!added) {
        ++conclusion.findings()[same->second].count;
        continue;
      }
      Finding* finding = log.add(conclusion, episode, *line,
                                 at_target ? place_text(episode, *line) + " rejected a connection"
                                           : episode.subject + " could not connect");
      if (finding == nullptr) return;
      explain_logged_connect(*finding, episode, *line, problem);
    }
  }
}

}  // namespace rdmatrace
