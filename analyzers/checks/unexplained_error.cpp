// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An RDMA call failed, or the kernel logged an RDMA error, and no other check has anything to say
// of it. It is the last of the checks to hear of a call, so it knows whether another has.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

struct FailedCall {
  Scene scene;
  std::string function;
  int error;
  Hook hook = Hook::none;
  std::optional<Owner> owner = {};
  DevicePtr device = {};
  ConnectionPtr connection = {};
  SessionPtr session = {};
  std::optional<uint64_t> length = {};  // of a registration
  bool retried = false;
  uint32_t thread = 0;
};

// rdma_disconnect refuses whenever the peer was quicker, and a handler's result asks for its id to
// be destroyed. A driver's other ops pass their results to the core's calls.
std::vector<Hook> calls_that_can_fail() {
  std::vector<Hook> hooks = every_hook();
  std::erase_if(hooks, [](Hook hook) {
    const std::string_view module = hook_info(hook).module;
    return (module != "ib_core" && module != "rdma_cm") || hook == Hook::cm_disconnect ||
           hook == Hook::cm_event;
  });
  hooks.insert(hooks.end(), {Hook::op_reg_user_mr, Hook::op_rereg_user_mr});
  return hooks;
}

class UnexplainedError : public Check {
 public:
  explicit UnexplainedError(Model& model)
      : model_(model), failures_(model, explain), flushes_(model, explain_flush) {
    model.feed.on<event::Completion>([this](const event::Completion& e) { note_flush(e); });
    model.feed.on_return(calls_that_can_fail(), [this](Call& call) {
      if (call.result >= 0) return note_success(call);
      if (!call.failure_told) failures_.add(describe(call));
      if (call.parent != nullptr) call.parent->failure_told = true;
    });
    model.feed.on<event::Mapping>([this](const event::Mapping& e) {
      if (e.result >= 0) return;
      const MrPtr mr = model_.objects.mr(e.mr);
      FailedCall failure{scene_at(time_of(e), mr ? mr->pool_qp : nullptr),
                         model_.recording.symbol(e.header.function).name, e.result,
                         Hook::map_mr_sg};
      if (mr) std::tie(failure.owner, failure.device) = std::tie(mr->owner, mr->device);
      failures_.add(std::move(failure));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::create_qp, Hook::destroy_qp, Hook::dereg_mr, Hook::map_mr_sg,
                      Hook::cm_accept, Hook::op_reg_user_mr});
    conclusion.needs_log();
    failures_.conclude(conclusion);
    flushes_.conclude(conclusion);
    for (const Episode& episode : conclusion.episodes()) {
      const LogLine* line =
          episode.first({Message::Kind::command_failed, Message::Kind::target_dropped,
                         Message::Kind::reconnect_failed});
      if (line != nullptr && conclusion.names_rdma())
        explain_line(conclusion, scene_at(episode, *line));
    }
    for (const LogLine& line : model_.log.all()) {
      if (line.kind != Message::Kind::call_failed || conclusion.is_told(line)) continue;
      Episode alone;
      alone.subject = line.session();
      alone.add(line);
      explain(conclusion, {scene_at(alone, line), line.value("function"),
                           static_cast<int>(line.number("result"))});
    }
  }

 private:
  // The object that a call acts on tells whose it is.
  std::shared_ptr<const Resource> object_of(const Call& call) const {
    if (auto pd = model_.objects.pd(call.object())) return pd;
    if (auto mr = model_.objects.mr(call.object())) return mr;
    return call.qp;
  }

  std::optional<Owner> owner_of(const Call& call) const {
    if (const auto object = object_of(call)) return object->owner;
    return call.connection ? std::optional(call.connection->owner) : std::nullopt;
  }

  FailedCall describe(const Call& call) const {
    FailedCall failure{scene_at(call.end, call.qp),
                       model_.recording.symbol(call.header().function).name, call.result, call.hook,
                       owner_of(call)};
    if (const auto object = object_of(call)) failure.device = object->device;
    failure.connection = call.connection;
    failure.thread = call.header().tid;
    if (call.operation) failure.session = call.operation->session;
    if (const auto* registration = call.args<event::RegMr>()) failure.length = registration->length;
    // A teardown that fails is not excused by being one.
    failure.scene.in_teardown =
        (failure.device && failure.device->removal) ||
        (call.hook == Hook::cm_accept && call.connection && call.connection->taken_down);
    return failure;
  }

  // Programs ask for less until they get it, or try what the device can do.
  void note_success(const Call& call) {
    auto& kept = failures_.kept();
    for (auto failure = kept.rbegin();
         failure != kept.rend() && call.end - failure->scene.time < 10s; ++failure) {
      if (failure->hook != call.hook || failure->retried || call.hook == Hook::cm_accept) continue;
      // What was destroyed is gone, so its thread has to stand for its owner.
      const std::optional<Owner> owner = owner_of(call);
      const bool same = owner ? owner == failure->owner
                              : failure->owner && failure->owner->pid == call.header().tid;
      failure->retried = same && model_.tests.at(failure->scene.time) == model_.tests.at(call.end);
    }
  }

  void note_flush(const event::Completion& e) {
    const QpPtr qp = e.status == kernel::kFlush ? model_.objects.qp(e.qp) : nullptr;
    if (!qp || serves_its_device(*qp) || qp->life->first_flush->header.time != e.header.time)
      return;
    // A reset may flush, and so does a QP that was in ERR before the recording began.
    const Call* call = model_.feed.current();
    const auto& queues = qp->life->queues;
    const bool expected =
        (call != nullptr && call->qp == qp) ||
        (queues && queues->occasion == RT_AT_START && queues->state == kernel::kErr);
    const Scene scene = scene_at(time_of(e), qp);
    if (!expected && !scene.in_teardown) flushes_.add(scene);
  }

  static void explain_flush(Conclusion& conclusion, const Scene& scene) {
    const Qp& qp = *scene.qp;
    const QpLife& life = *scene.life;
    // An iWARP device flushes as soon as the peer hangs up, and says so only afterwards.
    const bool hung_up = qp.device->is_iwarp() && (!qp.connection || qp.connection->taken_down);
    if (life.first_error || life.nak || life.terminate || life.error_event || hung_up) return;
    Finding& finding = add(conclusion, qp_text(qp) + " failed, and nothing says why", scene);
    finding.as_effect = Finding::AsEffect::consequence;
    finding.as_consequence = "work requests were flushed";
    finding.signature = "flush " + qp.owner.name;
    finding.facts["status"] = name_of(Meaning::wc_status, kernel::kFlush);
    finding.say(
        "Its requests were flushed, though nobody had taken it down, and neither an error "
        "completion nor an event came.");
    finding.advice = "look at the driver's debug messages, and at the adapter's counters.";
    conclusion.quote_log(finding);
  }

  static Finding& add(Conclusion& conclusion, std::string title, const Scene& scene) {
    Finding& finding = conclusion.add(std::move(title), scene);
    finding.depth = Depth::unexplained;
    finding.as_effect = Finding::AsEffect::nothing;
    return finding;
  }

  // Some wordings know what comes of their failure. A refusal just before may be its cause.
  static void tell_effect(Finding& finding, const LogLine& line) {
    if (!line.has("effect")) return;
    finding.as_effect = Finding::AsEffect::consequence;
    finding.as_consequence = finding.title + ", so " + line.value("effect");
    finding.say("So " + line.value("effect") + ".");
    finding.links.push_back(kAnyFailedConnect);
  }

  static void explain(Conclusion& conclusion, const FailedCall& failure) {
    const Scene& scene = failure.scene;
    const bool placed = scene.qp || (scene.is_logged() && place_text(scene) != "a QP");
    const std::string whose = placed          ? " on " + place_text(scene)
                              : failure.owner ? " for " + owner_text(*failure.owner)
                                              : "";
    Finding& finding = add(
        conclusion,
        fmt::format("{} failed{}{}", failure.function, with_result(scene, failure.error), whose),
        scene);
    finding.signature = fmt::format("{} {} {}", failure.owner ? failure.owner->name : "logged",
                                    failure.function, failure.error);
    finding.recovered |= failure.retried;
    finding.facts.update({{"function", failure.function}, {"errno", errno_name(failure.error)}});
    if (failure.device) {
      finding.facts["device"] = failure.device->name;
      finding.links.push_back(device_link(failure.device->name));
    }
    if (failure.thread != 0) finding.links.push_back(thread_link(failure.thread));
    if (failure.connection) link_to(finding, *failure.connection);
    if (failure.session) link_to(finding, *failure.session);
    if (failure.owner) {
      finding.facts.update({{"owner", failure.owner->name}, {"pid", failure.owner->pid}});
      finding.links.push_back(consumer_link(*failure.owner));
    }
    if (scene.is_logged()) {
      finding.unplaced = !scene.qp;
      tell_effect(finding, *scene.line);
    } else {
      finding.as_effect = Finding::AsEffect::remark;
    }
    finding.advice =
        "check the request against the device's limits (`ibv_devinfo -v`); the driver's debug "
        "messages say what it objected to.";
    if (scene.is_logged() && scene.line->has("effect"))
      finding.advice = "look at the lines of its driver or module just before it.";
    if (failure.length) {
      finding.facts["length"] = *failure.length;
      finding.say(fmt::format("It tried to register {}{}.", size_text(*failure.length),
                              failure.device ? " on " + failure.device->name : ""));
    }
    if (failure.hook == Hook::op_reg_user_mr && failure.error == kernel::kEnomem) {
      finding.say(
          "The trace does not show which limit it met: that of locked memory, or one of the "
          "device.");
      finding.advice =
          "raise `ulimit -l`, or LimitMEMLOCK for a service. If it is unlimited, look at the "
          "device's max_mr.";
    }
    conclusion.quote_log(finding);
  }

  static void explain_line(Conclusion& conclusion, const Scene& scene) {
    const LogLine& line = *scene.line;
    const std::string what =
        line.kind == Message::Kind::target_dropped
            ? fmt::format("the target gave up {} {}", scene.protocol()->session_noun,
                          line.value("peer_id"))
        : line.kind == Message::Kind::reconnect_failed
            ? line.session() + " could not reconnect"
            : fmt::format("{} failed{} on {}", line.value("command"),
                          with_result(scene, line.number("result")), line.session());
    Finding& finding = add(conclusion, what, scene);
    finding.severity = Severity::warning;
    finding.signature = fmt::format(
        "logged {} {} {}", line.source(),
        line.kind == Message::Kind::reconnect_failed ? "reconnect" : line.value("command"),
        line.value("result"));
    finding.recovered |=
        scene.episode->end == Episode::End::removed && line.kind != Message::Kind::command_failed;
    finding.aftermath.clear();
    finding.say("No line or probe tells why.");
    finding.advice = "look at the other end's log for the same time.";
  }

  Model& model_;
  Incidents<FailedCall> failures_;
  Incidents<Scene> flushes_;
};

}  // namespace

RT_DEFINE_CHECK(unexplained_error, UnexplainedError)

}  // namespace rdmatrace
