// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The first error completion of an episode, with its status decoded.
#include <algorithm>
#include <set>

#include "analyzers/findings/phrases.h"
#include "analyzers/from_log/log_checks.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

struct StatusMeaning {
  std::string_view name;
  std::string_view cause;
  std::string_view advice;
};

const StatusMeaning* meaning_of(int64_t status) {
  static const std::map<int64_t, StatusMeaning> meanings{
      {kernel::kLocalLength,
       {"local-length", "the message is longer than the QP, the port or the receive allows.",
        "check the lengths on both sides."}},
      {kernel::kLocalQpOperation,
       {"local-qp-operation",
        "the QP could not carry out the request. rxe also says this of a receive that is too "
        "short.",
        "check the request against the QP's limits, and the sizes of the receives."}},
      {kernel::kLocalProtection,
       {"local-protection", "a local buffer is not covered by its lkey, or lacks the right.",
        "check each SGE's address, length and lkey, and the IOMMU's lines in the log."}},
      {kernel::kBindError,
       {"bind-failed", "a memory window or a fast registration could not be set up.",
        "check that each registration follows an invalidation."}},
      {kernel::kRemoteInvalidRequest,
       {"remote-invalid-request",
        "the peer refused the request: too long for its receive, or not allowed on its QP.",
        "check the peer's receive sizes and its QP's access flags."}},
      {kernel::kRemoteAccess,
       {"remote-access", "the peer refused the key, its rights or the range.",
        "record the peer; on rxe its trace says which."}},
      {kernel::kRemoteOperation,
       {"remote-operation", "the peer could not carry out the request.",
        "look at the peer's log."}},
      {kernel::kRetriesExceeded,
       {"retries-exceeded", "the peer's QP never answered, and the retries ran out.",
        "check that the peer and its QP were still there, then the network."}},
      {kernel::kRnrRetriesExceeded,
       {"receiver-not-ready", "the peer had no receive posted, and the retries ran out.",
        "post receives before the peer sends, or set rnr_retry to 7 (no limit)."}}};
  const auto found = meanings.find(status);
  return found == meanings.end() ? nullptr : &found->second;
}

// RFC 5040, section 7.2.
std::string terminate_text(const Message& line) {
  static const std::map<std::array<int64_t, 3>, std::string> texts{
      {{0, 1, 0}, "an invalid key"},
      {{1, 1, 0}, "an invalid key"},
      {{0, 1, 1}, "an access out of bounds"},
      {{1, 1, 1}, "an access out of bounds"},
      {{0, 1, 2}, "an access without the right"},
      {{0, 1, 3}, "a key of another PD"},
      {{1, 1, 2}, "a key of another PD"},
      {{0, 1, 9}, "a key that cannot be invalidated"},
      {{0, 2, 9}, "a key that cannot be invalidated"},
      {{1, 2, 2}, "a send with no receive posted"},
      {{1, 2, 5}, "a send too long for its receive"}};
  const auto found = texts.find({line.number("layer"), line.number("type"), line.number("code")});
  return found != texts.end()
             ? found->second
             : fmt::format("an error of layer {}, type {}, code {}", line.value("layer"),
                           line.value("type"), line.value("code"));
}

std::string error_text_of(const Episode& episode, const Message& line) {
  if (line.kind == Kind::terminate)
    return "the iWARP peer ended the connection over " + terminate_text(line);
  return fmt::format("{} failed with {} on {}",
                     line.values.contains("opcode") ? line.value("opcode") : "a request",
                     name_of(Meaning::wc_status, line.number("status")), place_text(episode, line));
}

void explain_logged_status(Finding& finding, const Message& line) {
  if (line.kind == Kind::terminate) {
    finding.depth = Depth::answer_of_peer;
    finding.facts["terminate"] = {line.number("layer"), line.number("type"), line.number("code")};
    finding.advice = "look at the peer's log.";
    return;
  }
  const int64_t status = line.number("status");
  finding.depth =
      status >= kernel::kRemoteInvalidRequest ? Depth::answer_of_peer : Depth::first_error;
  finding.facts["status"] = name_of(Meaning::wc_status, status);
  finding.signature = "logged " + name_of(Meaning::wc_status, status);
  for (const char* name : {"opcode", "vendor_err"}) {
    if (line.values.contains(name)) finding.facts[name] = line.value(name);
  }
  finding.advice = "look up the status with the adapter's maker.";
  if (const StatusMeaning* meaning = meaning_of(status)) {
    finding.facts["meaning"] = meaning->name;
    finding.blame(std::string(meaning->cause));
    finding.advice = meaning->advice;
  }
}

// Flushes are the only sign of a QP that failed silently, or whose peer hung up.
void explain_broken(const LogChecks& log, Conclusion& conclusion, const Episode& episode) {
  const Message* recovery = episode.first({Kind::recovery});
  if (recovery == nullptr || episode.first_trouble() != nullptr) return;
  Finding* finding = log.add(conclusion, episode, *recovery,
                             fmt::format("the connection of {} broke", episode.subject));
  if (finding == nullptr) return;
  finding->severity = Severity::warning;
  finding->signature = "broke";
  finding->recovered |= episode.end == Episode::End::removed;
  finding->say("No line names a first error, and none says that the controller came back.");
  finding->advice = "analyze the target's log together with this one: it may have hung up.";
}

}  // namespace

void completion_error_in_log(const LogChecks& log, Conclusion& conclusion) {
  for (const Episode& episode : log.episodes()) {
    explain_broken(log, conclusion, episode);
    Finding* finding = nullptr;
    std::set<std::string> statuses;
    for (const Message* line : episode.lines) {
      constexpr size_t kMaxStatuses = 6;
      if (!is_any(*line, {Kind::completion, Kind::terminate}) || !is_trouble(*line) ||
          statuses.size() == kMaxStatuses || !statuses.insert(line->value("status")).second)
        continue;
      if (finding != nullptr) {
        finding->consequences.push_back(error_text_of(episode, *line));
        continue;
      }
      finding = log.add(conclusion, episode, *line, error_text_of(episode, *line));
      if (finding == nullptr) return;
      explain_logged_status(*finding, *line);
      // Then the earlier trouble is the likelier cause.
      if (line != episode.first_trouble()) finding->depth = Depth::aftermath;
    }
  }
}

}  // namespace rdmatrace
