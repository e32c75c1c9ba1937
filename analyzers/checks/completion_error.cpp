// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The first real error completion of a QP. The flushes that follow are only counted.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

struct FirstError {
  event::Completion completion;
  QpPtr qp;
  QpLifePtr life;
  QpPtr peer;  // if it is on this machine, and still there
  QpLifePtr peer_life;
  std::optional<uint32_t> peer_state;
  std::vector<event::KeyStep> steps;
  bool taken_down;
};

bool is_answer_of_peer(uint32_t status) {
  return status >= kernel::kRemoteInvalidRequest && status <= kernel::kRnrRetriesExceeded;
}

// No teardown brings these about.
bool is_own_fault(const event::Completion& e) {
  return e.status == kernel::kLocalLength || e.status == kernel::kLocalProtection ||
         e.status == kernel::kBindError || (e.side == RT_SIDE_SEND && e.opcode == kernel::kRegMr);
}

// An iWARP device answers an error by closing the connection, and the news of that can overtake the
// completion. So where both ends are in view, somebody must have asked for the teardown.
bool teardown_is_to_blame(const FirstError& error) {
  const ConnectionPtr& connection = error.qp->connection;
  if (!connection || !error.qp->device->is_iwarp() || connection->on_request ||
      error.qp->device->removal)
    return true;
  return !is_own_fault(error.completion) && !connection->paired &&
         connection->local.ip != connection->remote.ip;
}

class CompletionError : public Check {
 public:
  explicit CompletionError(Model& model) {
    model.feed.on<event::Completion>([this, &model](const event::Completion& e) {
      const QpPtr qp = e.status == kernel::kSuccess || e.status == kernel::kFlush
                           ? nullptr
                           : model.objects.qp(e.qp);
      if (!qp || qp->life->first_error->header.time != e.header.time) return;
      FirstError error{e, qp, qp->life, model.objects.peer_of(*qp)};
      if (error.peer) {
        error.peer_life = error.peer->life;
        error.peer_state = error.peer->state;
      }
      error.steps = model.keys.recent_steps();
      error.taken_down = was_taken_down(*qp, *qp->life, time_of(e));
      errors_.add(std::move(error));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::op_poll_cq, Hook::object_add});
    for (const DevicePtr& device : conclusion.model().objects.all_devices()) {
      if (device->used && device->is_rxe()) conclusion.needs({Hook::rxe_qp_error});
      if (!device->used_by_processes) continue;
      if (device->is_rxe()) {
        conclusion.needs({Hook::rxe_cq_post});
      } else {
        conclusion.cannot_tell("a process used " + device->name +
                               ", and only rxe shows a process's completions");
      }
    }
    for (const FirstError& error : conclusion.all_of(errors_)) explain(conclusion, error);
  }

 private:
  static void explain(Conclusion& conclusion, const FirstError& error) {
    const event::Completion& e = error.completion;
    const Qp& qp = *error.qp;
    const Time time = time_of(e);
    const std::string status = name_of(Meaning::wc_status, e.status);
    const std::string opcode =
        e.side == RT_SIDE_RECV ? "RECV" : name_of(Meaning::wr_opcode, e.opcode);
    const std::string what = opcode == "unknown" ? "a request" : opcode;
    Finding& finding =
        conclusion.add(fmt::format("{} failed with {} on {}", what, status, qp_text(qp)), time,
                       time, origin_of(qp));
    finding.signature = fmt::format("{} {} {}", qp.owner.name, opcode, status);
    finding.depth = is_answer_of_peer(e.status) ? Depth::answer_of_peer : Depth::first_error;
    finding.reach = std::chrono::minutes(1);
    finding.recovered = error.taken_down && teardown_is_to_blame(error);
    // Then any earlier trouble is the likelier cause.
    if (error.taken_down && !is_own_fault(e)) finding.depth = Depth::aftermath;
    link_to(finding, qp, *error.life);
    finding.facts = {{"status", status},
                     {"opcode", opcode},
                     {"length", e.side == RT_SIDE_UNKNOWN ? Value() : Value(e.length)},
                     {"vendor_err", hex(e.vendor_err)},
                     {"wr_id", hex(e.wr_id)},
                     {"flushes", error.life->counts ? error.life->counts->flushes : 0}};
    add_qp_facts(finding.facts, qp);
    if (e.key != 0) finding.facts["key"] = hex(e.key);
    finding.say(fmt::format("Work request {}{}{}; vendor code {}.", hex(e.wr_id),
                            e.side == RT_SIDE_UNKNOWN ? "" : ", " + counted(e.length, "byte"),
                            e.key == 0 ? "" : ", key " + hex(e.key), hex(e.vendor_err)));
    show_key_steps(finding, conclusion.model(), error.steps);
    explain_status(finding, error);
    add_flushes(finding, qp, *error.life);
    conclusion.quote_log(finding);
  }

  static void explain_status(Finding& finding, const FirstError& error) {
    const event::Completion& e = error.completion;
    const auto tell = [&](std::string_view meaning, std::string cause, std::string advice) {
      finding.facts["meaning"] = meaning;
      finding.blame(std::move(cause));
      finding.advice = std::move(advice);
    };
    const auto setting = [](std::string_view name, std::optional<uint8_t> value) {
      return value ? fmt::format(" ({} is {})", name, *value) : "";
    };
    if (e.side == RT_SIDE_RECV && explain_short_receive(finding, error)) return;
    if (e.side == RT_SIDE_SEND && (e.opcode == kernel::kRegMr || e.opcode == kernel::kLocalInv)) {
      return tell("registration-failed",
                  "the device refused the key, or the MR was not in the state for it.",
                  "check that each registration follows an invalidation, and changes only the "
                  "key's low byte.");
    }
    switch (e.status) {
      case kernel::kRnrRetriesExceeded:
        return tell("receiver-not-ready",
                    "the peer had no receive posted, and the retries ran out" +
                        setting("rnr_retry", error.life->rnr_retry) + ".",
                    "post receives before the peer sends, or set rnr_retry to 7 (no limit).");
      case kernel::kRetriesExceeded:
        if (error.peer_state)
          finding.say(fmt::format("The peer's QP {} was in {}.", error.peer->qp_num,
                                  name_of(Meaning::qp_state, *error.peer_state)));
        return tell(
            "retries-exceeded",
            fmt::format("the peer's QP {} never answered, and the retries ran out{}.",
                        error.life->dest_qp_num, setting("retry_cnt", error.life->retry_count)),
            "check that the peer's QP still exists and is in RTR or RTS, then the network.");
      case kernel::kRemoteAccess:
        return tell("remote-access", "the peer refused the key, its rights or the range.",
                    "record the peer too; on rxe its trace says which.");
      case kernel::kRemoteInvalidRequest:
        return tell("remote-invalid-request",
                    "the peer refused the request: too long for its receive, or an operation that "
                    "its QP does not allow.",
                    "check the peer's receive sizes and its QP's access flags.");
      case kernel::kRemoteOperation:
        return tell(
            "remote-operation",
            "the peer could not carry out the request, as when its own receive has a bad lkey.",
            "look at the peer's completions.");
      case kernel::kLocalProtection:
        return tell("local-protection",
                    "a local buffer is not covered by its lkey, or lacks the right.",
                    "check each SGE's address, length and lkey, and the MR's PD.");
      case kernel::kLocalLength:
        return tell("local-length",
                    "the message is longer than the QP, the port or the receive allows.",
                    "check the lengths on both sides.");
      case kernel::kBindError:
        return tell("bind-failed", "a memory window could not be bound.",
                    "check the MR's MW_BIND right and the window's range.");
      default:
        finding.advice =
            "look up the vendor code with the adapter's maker, and check the request against the "
            "QP's limits.";
    }
  }

  // rxe calls this a QP operation error, and other devices a length error.
  static bool explain_short_receive(Finding& finding, const FirstError& error) {
    const event::Completion& e = error.completion;
    std::optional<uint32_t> message;
    if (error.peer_life && error.peer_life->first_error &&
        error.peer_life->first_error->side == RT_SIDE_SEND) {
      message = error.peer_life->first_error->length;
    }
    const bool exact = message.has_value();
    if (!exact && error.life->nak) message = error.life->nak->payload;
    const bool longer = message && *message > e.length;
    if (e.status != kernel::kLocalLength && !(e.status == kernel::kLocalQpOperation && longer))
      return false;
    finding.facts["meaning"] = "receive-too-short";
    if (longer) finding.facts["message_length"] = *message;
    finding.blame(
        fmt::format("the receive is too short: it has room for {}, and the message {}.",
                    counted(e.length, "byte"),
                    longer ? fmt::format("has {}{}", exact ? "" : "at least ", grouped(*message))
                           : "is longer"));
    finding.advice = "post receives as large as the largest message.";
    return true;
  }

  Incidents<FirstError> errors_;
};

}  // namespace

RT_DEFINE_CHECK(completion_error, CompletionError)

}  // namespace rdmatrace
