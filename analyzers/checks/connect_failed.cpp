// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A connection was refused, unreachable or timed out.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"
#include "rdma/reject_reasons.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

struct FailedConnect {
  enum class Stage { address, route, handshake, rejected, refused_here, local_setup, above_rdma };

  Stage stage;
  Time time;
  int status;
  ConnectionPtr connection;
  OperationPtr attempt;
  std::string step = {};  // the CM event or the function that failed
  std::optional<ConsumerReject> reject = {};
  bool after_removal = false;  // of a port or a device, since its controller last worked
  bool retried = false;
  bool admitted_later = false;
};

// The peer's access control has said no, and both ends have worked as they should.
bool is_refusal_by_policy(const FailedConnect& failure) {
  constexpr int kEnokey = -126;
  constexpr int kEkeyrejected = -129;
  constexpr int kInvalidHost = 0x184;
  constexpr int kAuthenticationRequired = 0x191;
  const int status = failure.status > 0 ? failure.status & 0x7ff : failure.status;
  return failure.stage == FailedConnect::Stage::above_rdma &&
         (status == kEnokey || status == kEkeyrejected || status == kInvalidHost ||
          status == kAuthenticationRequired);
}

template <typename E>
std::optional<ConsumerReject> reject_data(const E& e) {
  return decode_reject_data(
      text_of(e.owner), std::span(e.private_data).first(std::min<size_t>(e.private_length, 16)));
}

class ConnectFailed : public Check {
  using Stage = FailedConnect::Stage;

 public:
  explicit ConnectFailed(Model& model) : model_(model) {
    model.feed.on_entry({Hook::cm_event}, [this](Call& call) { on_cm_event(call); });
    model.feed.on_entry({Hook::cm_reject}, [this](Call& call) {
      const auto* args = call.args<event::CmCall>();
      // If the caller is in this trace too, its view says it all.
      if (args == nullptr || call.connection->paired) return;
      note({Stage::refused_here, call.begin, static_cast<int>(args->reason), call.connection,
            nullptr, "", reject_data(*args)});
    });
    const auto on_failure = [&](const std::vector<Hook>& hooks, Stage stage) {
      model.feed.on_return(hooks, [this, stage](Call& call) {
        if (call.result == 0) return;
        const OperationPtr attempt =
            call.operation || !call.connection ? call.operation : call.connection->attempt.lock();
        ConnectionPtr connection =
            call.connection || !attempt ? call.connection : attempt->last_connection;
        // nvme refuses bad options and duplicates before it touches RDMA.
        if (!connection) return;
        // siw learns of a refusal within the call.
        const bool refused = stage == Stage::handshake && call.result == kernel::kEconnrefused;
        note({refused ? Stage::rejected : stage, call.end, call.result, connection, attempt,
              model_.recording.symbol(call.header().function).name});
      });
    };
    on_failure({Hook::cm_resolve_addr}, Stage::address);
    on_failure({Hook::cm_connect}, Stage::handshake);
    on_failure({Hook::nvme_alloc_queue}, Stage::local_setup);
    on_failure({Hook::nvme_connect_admin, Hook::nvme_connect_io, Hook::nvme_create},
               Stage::above_rdma);
    model.operations.on_end([this](const OperationPtr& attempt) { note_admission(*attempt); });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs(
        {Hook::cm_event, Hook::cm_resolve_addr, Hook::cm_connect, Hook::nvme_connect_admin});
    for (const FailedConnect& failure : conclusion.all_of(failures_)) {
      if (!failure.retried) explain(conclusion, failure);
    }
  }

 private:
  void on_cm_event(const Call& call) {
    const auto* e = call.args<event::CmEvent>();
    if (e == nullptr || call.connection->passive) return;
    const auto fail = [&](Stage stage) {
      note({stage, call.begin, e->status, call.connection, call.connection->attempt.lock(),
            name_of(Meaning::cm_event, e->cm_event), reject_data(*e)});
    };
    switch (e->cm_event) {
      case kernel::kAddrError: return fail(Stage::address);
      case kernel::kRouteError: return fail(Stage::route);
      case kernel::kConnectError:
      case kernel::kUnreachable: return fail(Stage::handshake);
      case kernel::kRejected: return call.connection->established ? void() : fail(Stage::rejected);
      case kernel::kEstablished:
      case kernel::kConnectResponse: return note_success(*call.connection, call.begin);
      default: return;
    }
  }

  // Only an attempt's first failure counts; the callers above it just pass it on.
  void note(FailedConnect failure) {
    const auto& kept = failures_.kept();
    if (failure.attempt && failure.attempt->connect_failed) return;
    if (!kept.empty() && kept.back().connection == failure.connection) return;
    if (failure.attempt) failure.attempt->connect_failed = true;
    if (const ControllerPtr controller = failure.attempt ? failure.attempt->controller : nullptr)
      failure.after_removal =
          model_.operations.removal_since(controller->last_live.value_or(Time()));
    failures_.add(std::move(failure));
  }

  // What the next test does makes up for nothing.
  bool may_be_retried_at(const FailedConnect& failure, Time time) const {
    return time - failure.time < 30s && model_.tests.at(failure.time) == model_.tests.at(time);
  }

  // A program that tries again until its peer is up, or tries the next address, has no fault.
  void note_success(const Connection& connection, Time now) {
    auto& kept = failures_.kept();
    for (auto failure = kept.rbegin(); failure != kept.rend() && may_be_retried_at(*failure, now);
         ++failure) {
      const Connection& failed = *failure->connection;
      const bool same_caller =
          failed.owner == connection.owner && !failure->attempt && !failed.passive;
      // For a module, every login has the same owner: only the protocol's own retries count.
      constexpr int kStaleConnection = 10;
      const bool redirect =
          failure->status == kStaleConnection || failure->status == 24 || failure->status == 25;
      if (same_caller && failed.remote.port == connection.remote.port &&
          (failed.owner.pid != 0 || redirect)) {
        failure->retried = true;
      }
    }
  }

  // Any other failure stays one, or the next round of a loop would hide a connect that fails
  // rarely.
  void note_admission(const Operation& attempt) {
    if (attempt.kind != Operation::Kind::connect || !attempt.controller || attempt.result != 0)
      return;
    auto& kept = failures_.kept();
    for (auto failure = kept.rbegin();
         failure != kept.rend() && may_be_retried_at(*failure, attempt.begin); ++failure) {
      // A refused reconnect has cost a controller that was in use, and a new one is not it.
      const bool was_connect = failure->attempt && failure->attempt->kind == attempt.kind;
      const ControllerPtr refused = was_connect ? failure->attempt->controller : nullptr;
      failure->admitted_later |=
          refused && is_refusal_by_policy(*failure) &&
          text_of(refused->facts.subsystem) == text_of(attempt.controller->facts.subsystem);
    }
  }

  void explain(Conclusion& conclusion, const FailedConnect& failure) const {
    const Connection& connection = *failure.connection;
    const std::string remote = endpoint_text(connection.remote);
    const std::string who =
        connection.queue ? queue_text(*connection.queue) : owner_text(connection.owner);
    const OperationPtr& attempt = failure.attempt;
    const std::string problem = problem_text(failure);
    const std::string title =
        failure.stage == Stage::refused_here
            ? fmt::format("{} rejected a connection from {}", owner_text(connection.owner), remote)
            : fmt::format("{} could not connect to {}", who, remote);
    Finding& finding =
        conclusion.add(title, connection.requested.value_or(failure.time), failure.time);
    if (attempt && attempt->controller) finding.born = attempt->controller->born;
    finding.begin = failure.stage == Stage::refused_here ? failure.time - 1ns : failure.time;
    finding.depth = Depth::failed_connect;
    finding.signature = fmt::format("{} {} {} {}", connection.owner.name,
                                    ip_text(connection.remote.ip), failure.step, problem);
    finding.as_consequence = title + ": " + problem;
    link_to(finding, connection);
    finding.links.push_back(consumer_link(connection.owner));
    constexpr std::array kStages{"address",       "route",       "handshake", "rejected",
                                 "rejected-here", "local-setup", "above-rdma"};
    finding.facts = {
        {"stage", kStages.at(static_cast<size_t>(failure.stage))},
        {"step", failure.step},
        {"remote", remote},
        {"owner", connection.owner.name},
        {"pid", connection.owner.pid},
        {failure.status < 0 ? "errno" : "status",
         failure.status < 0 ? Value(errno_name(failure.status)) : Value(failure.status)}};
    if (connection.device) finding.facts["device"] = connection.device->name;
    if (connection.queue) finding.facts["queue"] = connection.queue->qid;
    if (failure.reject) {
      finding.facts[failure.reject->protocol + "_status"] = failure.reject->status;
      finding.facts["consumer_reason"] = failure.reject->text;
    }
    finding.blame(problem + ".");
    finding.advice = advice_for(failure);
    if (attempt && attempt->controller) {
      const Controller& controller = *attempt->controller;
      link_to(finding, controller);
      const bool by_itself = attempt->kind != Operation::Kind::connect;
      // A target that is back, and refuses for good, is why the controller goes.
      constexpr int kDoNotRetry = 0x4000;
      const bool given_up = failure.stage == Stage::above_rdma && failure.status > 0 &&
                            (failure.status & kDoNotRetry) != 0;
      const bool asked = controller.deleted && (controller.deleted < failure.time ||
                                                (!given_up && failure.after_removal));
      if (by_itself && given_up && controller.deleted > failure.time)
        finding.consequences.push_back(controller.name +
                                       " was removed, since the target said not to retry");
      finding.recovered =
          failure.admitted_later || (by_itself && (controller.last_live > failure.time || asked));
    }
    if (attempt && attempt->result < 0) {
      finding.consequences.push_back(fmt::format("the {} failed with {}", operation_text(*attempt),
                                                 errno_text(attempt->result)));
    }
    conclusion.quote_log(finding);
  }

  static std::string problem_text(const FailedConnect& failure) {
    const std::string status = errno_text(failure.status);
    const std::string consumer = !failure.reject
                                     ? ""
                                     : fmt::format(", {} status {} ({})", failure.reject->protocol,
                                                   failure.reject->protocol == "srp"
                                                       ? hex(failure.reject->status)
                                                       : std::to_string(failure.reject->status),
                                                   failure.reject->text);
    switch (failure.stage) {
      case Stage::address:
        if (failure.status == kernel::kEnodev)
          return "no RDMA device serves the route to that address: " + status;
        return "the address could not be resolved: " + status;
      case Stage::route: return "no route was found: " + status;
      case Stage::handshake:
        return fmt::format("{} with {}{}", failure.step, status,
                           failure.status == kernel::kEtimedout ? ": the peer did not answer" : "");
      case Stage::rejected:
      case Stage::refused_here:
        return fmt::format("rejected with status {} ({}){}", failure.status,
                           reject_reason_text(failure.status), consumer);
      case Stage::local_setup: return "setting up the queue on this machine failed with " + status;
      case Stage::above_rdma:
        return fmt::format(
            "RDMA connected, and the failure lies above it: {} returned {}", failure.step,
            failure.status > 0 ? "NVMe status " + nvme_status_text(failure.status) : status);
    }
    return "";
  }

  static std::string advice_for(const FailedConnect& failure) {
    constexpr int kNoListener = 8;
    if (failure.stage == Stage::address)
      return "check with `rdma link` that the interface towards that address has an RDMA device.";
    if (failure.stage == Stage::above_rdma)
      return "check the NQNs, the allowed hosts and the keys; the target's log names what it "
             "disliked.";
    if (failure.stage == Stage::local_setup)
      return "`rdmatrace dump` shows the first call that failed.";
    if (failure.stage == Stage::refused_here)
      return "look at this machine's kernel log; the peer was told no more than this.";
    if (failure.status == kNoListener || failure.status == kernel::kEconnrefused)
      return "check that the target listens on that address and port.";
    return "record the peer too, and analyze both traces together.";
  }

  Model& model_;
  Incidents<FailedConnect> failures_;
};

}  // namespace

RT_DEFINE_CHECK(connect_failed, ConnectFailed)

}  // namespace rdmatrace
