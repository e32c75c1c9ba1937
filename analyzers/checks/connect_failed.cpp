// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A connection was refused, unreachable or timed out, or a listener could not be set up.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/failed_connect.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/reconnect_storms.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

template <typename E>
std::optional<LoginReject> reject_data(const E& e) {
  const Protocol* protocol = e.pid == 0 ? protocol_of_module(text_of(e.owner)) : nullptr;
  if (protocol == nullptr || protocol->read_reject == nullptr) return std::nullopt;
  const auto status = protocol->read_reject(
      std::span(e.private_data).first(std::min<size_t>(e.private_length, 16)));
  return status ? std::optional(protocol->explain_reject(*status)) : std::nullopt;
}

class ConnectFailed : public Check {
  using Stage = FailedConnect::Stage;

 public:
  explicit ConnectFailed(Model& model)
      : model_(model), failures_(model, explain_connect), storms_(model) {
    model.feed.on_entry({Hook::cm_event}, [this](Call& call) { on_cm_event(call); });
    model.feed.on_entry({Hook::cm_reject}, [this](Call& call) {
      const auto* args = call.args<event::CmCall>();
      // If the caller is in this trace too, its view says it all.
      if (args == nullptr || call.connection->paired) return;
      note(Stage::refused_here, static_cast<int>(args->reason), call.connection, nullptr, "",
           reject_data(*args));
    });
    const auto on_failure = [&](const std::vector<Hook>& hooks, Stage stage) {
      model.feed.on_return(hooks, [this, stage](Call& call) {
        if (call.result != 0) on_failed_call(call, stage);
      });
    };
    on_failure({Hook::cm_resolve_addr}, Stage::address);
    on_failure({Hook::cm_connect}, Stage::handshake);
    on_failure(hooks_that_are(Step::opens_channel), Stage::local_setup);
    on_failure(hooks_that_are(Step::logs_in), Stage::above_rdma);
    model.feed.on_return({Hook::cm_bind, Hook::cm_listen}, [this](Call& call) { on_listen(call); });
    model.feed.on_entry({Hook::cm_connect}, [this](Call& call) { note_next_port(call); });
    model.feed.on_entry({Hook::cm_destroy_id}, [this](Call& call) { note_giving_up(call); });
    model.operations.on_end([this](const OperationPtr& attempt) {
      // The kernel does not learn why a daemon has given its login up.
      if (attempt->result != 0 && attempt->last_connection && attempt->protocol != nullptr &&
          attempt->protocol->logs_in_from_user_space)
        note(Stage::above_rdma, 0, attempt->last_connection, attempt, "");
      note_admission(*attempt);
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::cm_event, Hook::cm_resolve_addr, Hook::cm_connect});
    // An older trace has only what the kernel's listeners log.
    if (model_.recording.probe(Hook::cm_listen) != nullptr)
      conclusion.needs({Hook::cm_bind, Hook::cm_listen});
    conclusion.uses(Evidence::logins);
    for (const auto& [owner, use] : model_.activity.consumers()) {
      if (owner.pid == 0 && use.connected_without_cm &&
          supply_of(owner.name, Evidence::logins) == nullptr)
        conclusion.cannot_tell(owner.name + " connects without rdma_cm");
    }
    failures_.conclude(conclusion);
    storms_.conclude(conclusion);
    for (const Episode& episode : conclusion.episodes()) {
      for (const FailedConnect& failure : logged_connect_failures(episode)) {
        if (!conclusion.is_told(*failure.scene.line)) explain_connect(conclusion, failure);
      }
    }
  }

 private:
  void on_cm_event(const Call& call) {
    const auto* e = call.args<event::CmEvent>();
    if (e == nullptr || call.connection->passive) return;
    const auto fail = [&](Stage stage) {
      note(stage, e->status, call.connection, call.connection->attempt.lock(),
           name_of(Meaning::cm_event, e->cm_event), reject_data(*e));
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

  void on_failed_call(Call& call, Stage stage) {
    const OperationPtr attempt =
        call.operation || !call.connection ? call.operation : call.connection->attempt.lock();
    const ConnectionPtr connection =
        call.connection || !attempt ? call.connection : attempt->last_connection;
    // A protocol refuses bad options and duplicates before it touches RDMA.
    if (!connection) return;
    call.failure_told = true;
    // An iWARP driver learns of a refusal within the call.
    const bool refused = stage == Stage::handshake && call.result == kernel::kEconnrefused;
    note(refused ? Stage::rejected : stage, call.result, connection, attempt, name_of_call(call));
  }

  void note_next_port(const Call& call) {
    const ConnectionPtr& next = call.connection;
    const Protocol* protocol =
        next && next->owner.pid == 0 ? protocol_of_module(next->owner.name) : nullptr;
    if (protocol == nullptr || protocol->port_tried_first == 0) return;
    for_recent(call.begin, [&](FailedConnect& failure) {
      const Endpoint& tried = failure.connection->remote;
      failure.made_up_for |= failure.stage == Stage::rejected &&
                             tried == Endpoint{next->remote.ip, protocol->port_tried_first} &&
                             tried != next->remote;
    });
  }

  // A module may have less patience than the connection manager, which then sends no event. Where
  // its protocol's own steps are traced, those fail.
  void note_giving_up(const Call& call) {
    const ConnectionPtr& tried = call.connection;
    if (!tried || tried->passive || tried->owner.pid != 0 || tried->established ||
        !tried->requested || call.begin - *tried->requested < 4s || !tried->attempt.expired() ||
        supply_of(tried->owner.name, Evidence::timeouts) != nullptr)
      return;
    bool told = false;
    for_recent(call.begin, [&](FailedConnect& failure) { told |= failure.connection == tried; });
    if (!told) note(Stage::handshake, kernel::kEtimedout, tried, nullptr, "its wait ended");
  }

  // Connecting binds too, and listening on all devices listens on each.
  void on_listen(Call& call) {
    call.failure_told = true;
    const bool nested =
        call.parent != nullptr && (call.parent->within(Hook::cm_listen) != nullptr ||
                                   call.parent->within(Hook::cm_resolve_addr) != nullptr);
    if (nested || !call.connection) return;
    const Connection& listener = *call.connection;
    // A module binds without a port only to learn whether an address is this machine's.
    if (listener.owner.pid == 0 && call.hook == Hook::cm_bind && listener.local.port == 0) return;
    if (call.result != 0) {
      if (!note(Stage::listen, call.result, call.connection, nullptr, name_of_call(call))) return;
      // A target keeps trying to get back a port whose device somebody has removed.
      const std::optional<Time> removal = model_.objects.last_device_removal();
      failures_.kept().back().made_up_for =
          listener.owner.pid == 0 && call.result != kernel::kEaddrinuse && removal &&
          call.end - *removal < 1min && model_.tests.at(*removal) == model_.tests.at(call.end);
      return;
    }
    // A process looks for a free port, and a module falls back to another address family.
    for_recent(call.end, [&](FailedConnect& failure) {
      const Connection& failed = *failure.connection;
      const bool same_step = call.hook == Hook::cm_listen || failure.step == name_of_call(call);
      failure.made_up_for |=
          failure.stage == Stage::listen && same_step && failed.owner == listener.owner &&
          (failed.owner.pid != 0 ||
           (call.hook == Hook::cm_listen && failed.local.port == listener.local.port));
    });
  }

  std::string name_of_call(const Call& call) const {
    return model_.recording.symbol(call.header().function).name;
  }

  // Only an attempt's first failure counts; the callers above it just pass it on.
  bool note(Stage stage, int status, const ConnectionPtr& connection, const OperationPtr& attempt,
            std::string step, std::optional<LoginReject> reject = {}) {
    const auto& kept = failures_.kept();
    if ((attempt && attempt->connect_failed) ||
        (!kept.empty() && kept.back().connection == connection))
      return false;
    if (attempt) attempt->connect_failed = true;
    const SessionPtr session = attempt ? attempt->session : nullptr;
    failures_.add({.stage = stage,
                   .scene = {model_.feed.now()},
                   .status = status,
                   .protocol = attempt ? attempt->protocol : nullptr,
                   .reject = std::move(reject),
                   .connection = connection,
                   .attempt = attempt,
                   .step = std::move(step),
                   .after_removal = session && model_.operations.removal_since(
                                                   session->last_live.value_or(Time()))});
    return true;
  }

  // What the next test does makes up for nothing.
  template <typename Visit>
  void for_recent(Time now, Visit visit) {
    auto& kept = failures_.kept();
    for (auto failure = kept.rbegin(); failure != kept.rend() && now - failure->scene.time < 30s &&
                                       model_.tests.at(failure->scene.time) == model_.tests.at(now);
         ++failure)
      visit(*failure);
  }

  // A program that tries again until its peer is up, or tries the next address, has no fault.
  void note_success(const Connection& connection, Time now) {
    for_recent(now, [&](FailedConnect& failure) {
      const Connection& failed = *failure.connection;
      const bool same_caller = failed.owner == connection.owner && !failure.attempt &&
                               !failed.passive && failure.stage != Stage::listen;
      // For a module, every login has the same owner: only the protocol's own retries count, and
      // the step from one address family to the other.
      const bool redirect = failure.status == kernel::kStaleConnection ||
                            failure.status == kernel::kCmRedirect ||
                            failure.status == kernel::kPortRedirect;
      const bool other_family = is_ipv4(failed.remote.ip) != is_ipv4(connection.remote.ip);
      failure.made_up_for |= same_caller && failed.remote.port == connection.remote.port &&
                             (failed.owner.pid != 0 || redirect || other_family);
    });
  }

  // Where the peer's access control has said no, both ends have worked as they should. Any other
  // failure stays one, or the next round of a loop would hide a connect that fails rarely.
  void note_admission(const Operation& attempt) {
    if (attempt.kind != Operation::Kind::connect || !attempt.session || attempt.result != 0) return;
    const auto by_policy = attempt.protocol->is_refusal_by_policy;
    for_recent(attempt.begin, [&](FailedConnect& failure) {
      // A refused reconnect has cost a session that was in use, and a new one is not it.
      const bool was_connect = failure.attempt && failure.attempt->kind == attempt.kind &&
                               failure.protocol == attempt.protocol;
      const SessionPtr refused = was_connect ? failure.attempt->session : nullptr;
      // A daemon also follows a target that sends it on to another address.
      const bool expected = attempt.protocol->logs_in_from_user_space ||
                            (by_policy != nullptr && by_policy(failure.status));
      failure.made_up_for |= refused && failure.stage == Stage::above_rdma && expected &&
                             refused->service == attempt.session->service;
    });
  }

  Model& model_;
  Incidents<FailedConnect> failures_;
  ReconnectStorms storms_;
};

}  // namespace

RT_DEFINE_CHECK(connect_failed, ConnectFailed)

}  // namespace rdmatrace
