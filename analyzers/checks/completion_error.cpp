// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The first real error completion of a QP. The flushes that follow are only counted.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/local_key.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"
#include "rdma/completion_status.h"

namespace rdmatrace {
namespace {

struct FirstError {
  Scene scene;
  std::optional<uint32_t> status = {};  // a TERMINATE has none
  std::string opcode = {};              // empty if unknown
  // Only a probe shows the rest.
  std::optional<event::Completion> completion = {};
  QpPtr peer = {};  // if it is on this machine, and still there
  QpLifePtr peer_life = {};
  std::optional<uint32_t> peer_state = {};
  std::vector<event::KeyStep> steps = {};
};

FirstError logged_error(const Scene& scene) {
  if (scene.line->kind == Message::Kind::terminate) return {scene};
  return {scene, static_cast<uint32_t>(scene.line->number("status")), scene.line->value("opcode")};
}

// The adapter's own queues may have told more of the request since.
FirstError with_request(FirstError error) {
  if (!error.completion) return error;
  const event::Completion& e = error.completion.emplace(*error.scene.life->first_error);
  error.opcode = e.side == RT_SIDE_RECV          ? "RECV"
                 : e.opcode == RT_OPCODE_UNKNOWN ? ""
                                                 : name_of(Meaning::wr_opcode, e.opcode);
  return error;
}

std::string title_of(const FirstError& error) {
  if (!error.status) {
    const LogLine& line = *error.scene.line;
    return "the iWARP peer ended the connection over " +
           terminate_text(line.number("layer"), line.number("type"), line.number("code"));
  }
  return fmt::format("{} failed with {} on {}", error.opcode.empty() ? "a request" : error.opcode,
                     name_of(Meaning::wc_status, *error.status), place_text(error.scene));
}

// Only a driver's refusal fails these; a log gives them their consumer's names.
bool is_about_a_key(const FirstError& error) {
  static const std::set<std::string> names{
      "REG_MR", "MEMREG", "FAST REG", "LOCAL_INV", "INV RKEY", "IB_WR_LOCAL_INV", "IB_WR_REG_MR"};
  return names.contains(error.opcode) && !is_answer_of_peer(*error.status);
}

// No teardown brings these about.
bool is_own_fault(const event::Completion& e) {
  return e.status == kernel::kLocalLength || e.status == kernel::kLocalProtection ||
         e.status == kernel::kBindError || (e.side == RT_SIDE_SEND && e.opcode == kernel::kRegMr);
}

// An iWARP device answers an error by closing the connection, and the news of that can overtake the
// completion. So where both ends are in view, somebody must have asked for the teardown.
bool teardown_is_to_blame(const FirstError& error) {
  const ConnectionPtr& connection = error.scene.qp->connection;
  if (!connection || !error.scene.qp->device->is_iwarp() || connection->on_request ||
      error.scene.qp->device->removal)
    return true;
  return !is_own_fault(*error.completion) && !connection->paired &&
         connection->local.ip != connection->remote.ip;
}

class CompletionError : public Check {
 public:
  explicit CompletionError(Model& model)
      : errors_(model, explain), terminates_(model, explain_terminate) {
    model.feed.on<event::Terminate>([this, &model](const event::Terminate& e) {
      if (const QpPtr qp = model.objects.qp(e.qp)) terminates_.add(scene_at(time_of(e), qp));
    });
    model.feed.on<event::Completion>([this, &model](const event::Completion& e) {
      const QpPtr qp = e.status == kernel::kSuccess || e.status == kernel::kFlush
                           ? nullptr
                           : model.objects.qp(e.qp);
      if (!qp || qp->life->first_error->header.time != e.header.time) return;
      FirstError error{scene_at(time_of(e), qp), e.status, "", e, Objects::peer_of(*qp)};
      if (error.peer) {
        error.peer_life = error.peer->life;
        error.peer_state = error.peer->state;
      }
      error.steps = model.keys.recent_steps();
      errors_.add(std::move(error));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    const auto cleared = [&](QpHealth::Whose whose) {
      return by_qp_health(conclusion.model(), whose, QpHealth::Error::any);
    };
    conclusion.needs({Hook::op_poll_cq}, cleared(QpHealth::Whose::kernel));
    conclusion.needs({Hook::object_add});
    conclusion.uses(Evidence::hidden_errors, cleared(QpHealth::Whose::any));
    conclusion.needs_for_processes(Evidence::process_completions, "completions",
                                   cleared(QpHealth::Whose::processes));
    if (conclusion.model().health.ends_in_unseen_error())
      conclusion.cannot_tell("a QP ended in ERR, and no error of it was seen");
    errors_.conclude(conclusion);
    terminates_.conclude(conclusion);
    for (const Episode& episode : conclusion.episodes()) {
      explain_broken(conclusion, episode);
      read_episode(conclusion, episode);
    }
  }

 private:
  static void read_episode(Conclusion& conclusion, const Episode& episode) {
    constexpr size_t kMaxStatuses = 6;
    std::set<std::string> statuses;
    bool added = false;
    for (const LogLine* line : episode.lines) {
      if (!is_any(*line, {Message::Kind::completion, Message::Kind::terminate}) ||
          !is_trouble(*line) || statuses.size() == kMaxStatuses ||
          !statuses.insert(line->value("status")).second || conclusion.is_told(*line))
        continue;
      const FirstError error = logged_error(scene_at(episode, *line));
      if (std::exchange(added, true)) {
        conclusion.at(conclusion.size() - 1).consequences.push_back(title_of(error));
      } else {
        explain(conclusion, error);
      }
    }
  }

  // Flushes are the only sign of a QP that failed silently, or whose peer hung up.
  static void explain_broken(Conclusion& conclusion, const Episode& episode) {
    const LogLine* recovery = episode.first({Message::Kind::recovery});
    if (recovery == nullptr || episode.first_trouble() != nullptr || conclusion.is_told(*recovery))
      return;
    Finding& finding = conclusion.add(fmt::format("the connection of {} broke", episode.subject),
                                      scene_at(episode, *recovery));
    finding.severity = Severity::warning;
    finding.signature = "broke";
    finding.recovered |= episode.end == Episode::End::removed;
    if (recovery->beside_probes) finding.depth = Depth::aftermath;
    finding.say(fmt::format("No line names a first error, and none says that the {} came back.",
                            scene_at(episode, *recovery).protocol()->session_noun));
    finding.advice = "analyze the target's log together with this one: it may have hung up.";
  }

  static void explain(Conclusion& conclusion, const FirstError& seen) {
    const FirstError error = with_request(seen);
    // The TERMINATE has told of it.
    if (error.completion && error.scene.life->terminate) return;
    const Scene& scene = error.scene;
    Finding& finding = conclusion.add(title_of(error), scene);
    finding.depth = !error.status || is_answer_of_peer(*error.status) ? Depth::answer_of_peer
                                                                      : Depth::first_error;
    if (error.status == kernel::kRetriesExceeded ||
        (error.status == kernel::kLocalQpOperation && error.completion &&
         error.completion->side == RT_SIDE_SEND && shows_network_as_own_fault(scene.qp->device)))
      finding.by_network = Finding::ByNetwork::any;
    if (error.status) finding.facts["status"] = name_of(Meaning::wc_status, *error.status);
    if (error.completion) {
      describe_completion(conclusion, finding, error);
    } else {
      describe_logged(finding, error);
    }
    if (!explain_local_key(finding, conclusion.model(), scene) && error.status)
      explain_status(conclusion, finding, error);
    if (scene.qp) add_flushes(finding, *scene.qp, *scene.life);
    conclusion.quote_log(finding);
  }

  // A process's completions do not show on iWARP, but this does.
  static void explain_terminate(Conclusion& conclusion, const Scene& scene) {
    const QpLife& life = *scene.life;
    const event::Terminate& e = *life.terminate;
    // siw says of a receive that is too short that there was none.
    constexpr int kTooLong = 5;
    const bool too_long = e.message > e.room;
    const int code = too_long ? kTooLong : e.code;
    const std::string what =
        life.local_key ? "a buffer of its own" : terminate_text(e.layer, e.error_type, code);

    Finding& finding = conclusion.add(
        fmt::format("{} ended its connection over {}", qp_text(*scene.qp), what), scene);
    finding.depth = Depth::first_error;
    finding.reach = std::chrono::minutes(1);
    finding.recovered =
        scene.qp->connection && scene.qp->connection->on_request && scene.in_teardown;
    finding.signature =
        fmt::format("{} terminate {} {} {}", scene.qp->owner.name, e.layer, e.error_type, code);
    finding.facts["terminate"] = {e.layer, e.error_type, e.code};
    if (const auto& error = life.first_error) {
      const std::string opcode = with_request({scene, error->status, "", error}).opcode;
      finding.facts.update({{"status", name_of(Meaning::wc_status, error->status)},
                            {"opcode", opcode.empty() ? "unknown" : opcode}});
      // Baselines know it by its completion.
      finding.signature =
          fmt::format("{} {} {}", scene.qp->owner.name, finding.facts["opcode"].text(),
                      finding.facts["status"].text());
    }
    if (const StatusMeaning* meaning = meaning_of_terminate(e.layer, e.error_type, code)) {
      if (too_long) {
        finding.facts.update({{"length", e.room}, {"message_length", e.message}});
        finding.say(fmt::format("The receive has room for {}, and the message has at least {}.",
                                counted(e.room, "byte"), grouped(e.message)));
      }
      finding.facts["meaning"] = meaning->name;
      finding.blame(std::string(meaning->cause) + ".");
      finding.advice = meaning->advice;
    } else if (!explain_local_key(finding, conclusion.model(), scene)) {
      finding.advice = "check the keys, ranges and receives of the requests that were last sent.";
    }
    add_flushes(finding, *scene.qp, life);
    conclusion.quote_log(finding);
  }

  static void describe_completion(const Conclusion& conclusion, Finding& finding,
                                  const FirstError& error) {
    const event::Completion& e = *error.completion;
    const Scene& scene = error.scene;
    const std::string opcode = error.opcode.empty() ? "unknown" : error.opcode;
    finding.signature = fmt::format("{} {} {}", scene.qp->owner.name, opcode,
                                    name_of(Meaning::wc_status, e.status));
    finding.reach = std::chrono::minutes(1);
    finding.recovered = (scene.in_teardown && teardown_is_to_blame(error)) ||
                        (e.status == kernel::kRetriesExceeded && scene.qp->owner.pid == 0 &&
                         expects_lost_peers(scene.qp->owner.name));
    // Then any earlier trouble is the likelier cause.
    if (scene.in_teardown && !is_own_fault(e)) finding.depth = Depth::aftermath;
    finding.facts.update({{"opcode", opcode},
                          {"length", e.side == RT_SIDE_UNKNOWN ? Value() : Value(e.length)},
                          {"vendor_err", hex(e.vendor_err)},
                          {"wr_id", hex(e.wr_id)},
                          {"flushes", scene.life->counts ? scene.life->counts->flushes : 0}});
    if (e.key != 0) finding.facts["key"] = hex(e.key);
    finding.say(fmt::format("Work request {}{}{}; vendor code {}.", hex(e.wr_id),
                            e.side == RT_SIDE_UNKNOWN ? "" : ", " + counted(e.length, "byte"),
                            e.key == 0 ? "" : ", key " + hex(e.key), hex(e.vendor_err)));
    if (const auto& request = scene.life->failed_request) describe_request(finding, *request);
    show_key_steps(finding, conclusion.model(), error.steps);
  }

  static void describe_request(Finding& finding, const event::FailedRequest& request) {
    const bool send = request.side == RT_SIDE_SEND;
    finding.facts.update({{"syndrome", hex(request.syndrome)},
                          {"hardware_syndrome", hex(request.hardware_syndrome)},
                          {"queue_index", request.index}});
    if (request.iova != 0) finding.facts["address"] = hex(request.iova);
    finding.say(
        fmt::format("The adapter's error CQE is for entry {} of the {} queue{}: syndrome {}, "
                    "hardware syndrome {}.",
                    request.index, send ? "send" : "receive",
                    request.iova == 0 ? "" : ", with the remote address " + hex(request.iova),
                    hex(request.syndrome), hex(request.hardware_syndrome)));
  }

  static void describe_logged(Finding& finding, const FirstError& error) {
    const LogLine& line = *error.scene.line;
    if (error.scene.follows_trouble()) finding.depth = Depth::aftermath;
    if (!error.status) {
      finding.facts["terminate"] = {line.number("layer"), line.number("type"), line.number("code")};
      finding.advice = "check the keys, ranges and receives of the requests that were last sent.";
      return;
    }
    finding.signature = "logged " + name_of(Meaning::wc_status, *error.status);
    for (const char* name : {"opcode", "vendor_err"}) {
      if (line.has(name)) finding.facts[name] = line.value(name);
    }
  }

  static void explain_status(const Conclusion& conclusion, Finding& finding,
                             const FirstError& error) {
    const std::optional<event::Completion>& e = error.completion;
    // The size of an SRQ's receives is not known.
    if (e && e->side == RT_SIDE_RECV && error.scene.qp->srq == 0 &&
        explain_short_receive(finding, error))
      return;
    if (is_about_a_key(error)) {
      finding.facts["meaning"] = "registration-failed";
      finding.blame("the device refused the key, or the MR was not in the state for it.");
      finding.advice =
          "check that each registration follows an invalidation, and changes only the key's low "
          "byte.";
      return;
    }
    const StatusMeaning* meaning = meaning_of_status(*error.status);
    // The probe has ruled out what that one may mean.
    if (meaning == nullptr || (e && e->status == kernel::kLocalQpOperation)) {
      finding.advice =
          "look up the vendor code with the adapter's maker, and check the request against the "
          "QP's limits.";
      return;
    }
    finding.facts["meaning"] = meaning->name;
    finding.blame(cause_text(*meaning, error) + ".");
    finding.advice = meaning->advice;
    if (*error.status == kernel::kRetriesExceeded && error.peer_state) {
      finding.details.insert(
          finding.details.end() - 1,
          {Detail::Style::fact, fmt::format("The peer's QP {} was in {}.", error.peer->qp_num,
                                            name_of(Meaning::qp_state, *error.peer_state))});
    }
    if (*error.status == kernel::kRemoteAccess && !error.peer && !conclusion.sees_peer(nullptr))
      finding.advice = fmt::format("record the peer too; on {} its trace says which.",
                                   list_text(drivers_with(Evidence::refused_keys)));
  }

  static std::string cause_text(const StatusMeaning& meaning, const FirstError& error) {
    const QpLifePtr& life = error.scene.life;
    const auto setting = [](std::string_view name, std::optional<uint8_t> value) {
      return value ? fmt::format(" ({} is {})", name, *value) : "";
    };
    if (life && *error.status == kernel::kRnrRetriesExceeded)
      return std::string(meaning.cause) + setting("rnr_retry", life->rnr_retry);
    if (life && *error.status == kernel::kRetriesExceeded && life->dest_qp_num != 0)
      return fmt::format("the peer's QP {} never answered, and the retries ran out{}",
                         life->dest_qp_num, setting("retry_cnt", life->retry_count));
    return std::string(meaning.cause);
  }

  // Some devices call this a QP operation error, and others a length error.
  static bool explain_short_receive(Finding& finding, const FirstError& error) {
    const event::Completion& e = *error.completion;
    std::optional<uint32_t> message;
    if (error.peer_life && error.peer_life->first_error &&
        error.peer_life->first_error->side == RT_SIDE_SEND) {
      message = error.peer_life->first_error->length;
    }
    const bool exact = message.has_value();
    if (!exact && error.scene.life->nak) message = error.scene.life->nak->payload;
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
  Incidents<Scene> terminates_;
};

}  // namespace

RT_DEFINE_CHECK(completion_error, CompletionError)

}  // namespace rdmatrace
