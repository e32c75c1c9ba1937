// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A QP modify was refused.
#include <fmt/ranges.h>

#include "analyzers/checks/registry.h"
#include "analyzers/findings/firmware_explanation.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "rdma/transition_rules.h"

namespace rdmatrace {
namespace {

class BadQpTransition : public Check {
 public:
  explicit BadQpTransition(Model& model) : refusals_(model, explain) {
    model.feed.on_return({Hook::modify_qp}, [this](Call& call) {
      const auto* args = call.args<event::ModifyQp>();
      if (args == nullptr || !call.qp) return;
      if (call.result == 0) return note_success(*call.qp, *args, call.end);
      call.failure_told = true;
      // Its own move to ERR does not count as the request to go down.
      const Scene scene{call.begin, call.qp, call.qp->life, call.qp->device->removal.has_value()};
      if (call.failed_command) call.failed_command->told = true;
      refusals_.add({scene, call.result, *args, call.qp->state, call.transition.has_value(),
                     call.transition_allowed, false, call.failed_command});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::modify_qp, Hook::object_add});
    for (const DevicePtr& device : conclusion.model().objects.all_devices()) {
      if (device->bypassed)
        conclusion.cannot_tell("a process made QPs on " + device->name + " past the RDMA core");
    }
    refusals_.conclude(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::modify_failed))
      explain(conclusion, {scene, static_cast<int>(scene.line->number("result"))});
  }

 private:
  struct Refusal {
    Scene scene;
    int error;  // 0 if unknown
    std::optional<event::ModifyQp> request = {};
    std::optional<uint32_t> from = {};
    bool table_asked = false;
    bool table_allows = false;
    bool retried = false;
    std::shared_ptr<const FailedCommand> command = {};
  };

  // The very same request going through later means that the caller has coped.
  void note_success(const Qp& qp, const event::ModifyQp& request, Time now) {
    auto& kept = refusals_.kept();
    for (auto refusal = kept.rbegin();
         refusal != kept.rend() && now - refusal->scene.time < std::chrono::seconds(10);
         ++refusal) {
      refusal->retried |= refusal->scene.qp.get() == &qp && refusal->table_allows &&
                          refusal->error != kernel::kEinval &&
                          refusal->request->mask == request.mask &&
                          refusal->request->state == request.state;
    }
  }

  static void explain(Conclusion& conclusion, const Refusal& refusal) {
    const Scene& scene = refusal.scene;
    Finding& finding = conclusion.add(fmt::format("a modify of {} was refused{}", place_text(scene),
                                                  with_result(scene, refusal.error)),
                                      scene);
    finding.recovered |= refusal.retried;
    if (refusal.request) {
      explain_request(finding, conclusion.model(), refusal);
    } else if (const auto command = logged_command(conclusion.model(), *scene.line)) {
      describe_line(finding, scene);
      blame_command(finding, conclusion.model(), *command);
      // The line names no QP, so only its time leads to the connect that fails over it.
      finding.depth = Depth::adapter;
      finding.links.push_back(kAnyFailedConnect);
    } else {
      describe_line(finding, scene);
      finding.say("The log names neither the states nor the attributes.");
      finding.advice = "check the attribute mask, and the state that the QP was in.";
    }
    conclusion.quote_log(finding);
  }

  static void explain_request(Finding& finding, const Model& model, const Refusal& refusal) {
    const event::ModifyQp& request = *refusal.request;
    const Qp& qp = *refusal.scene.qp;
    const auto to = (request.mask & kernel::kAttrState) != 0
                        ? std::optional<uint32_t>(request.state)
                        : refusal.from;
    const auto state_text = [](std::optional<uint32_t> state) {
      return state ? name_of(Meaning::qp_state, *state) : "unknown";
    };
    const std::string move = state_text(refusal.from) + " to " + state_text(to);
    finding.title = fmt::format("{} could not go from {}", qp_text(qp), move);
    finding.signature =
        fmt::format("{} {} {} {}", qp.owner.name, move, request.mask, refusal.error);
    // A move to ERR is somebody cleaning up after an earlier failure.
    if (to == kernel::kErr) finding.depth = Depth::first_error;
    finding.facts.update({{"from", state_text(refusal.from)},
                          {"to", state_text(to)},
                          {"errno", errno_name(refusal.error)},
                          {"attributes", bit_names(Meaning::qp_mask, request.mask)},
                          {"qp_type", name_of(Meaning::qp_type, qp.type)}});
    finding.say(fmt::format("The modify, with {}, returned {}.",
                            fmt::join(bit_names(Meaning::qp_mask, request.mask), ", "),
                            errno_text(refusal.error)));

    if (refusal.command) return blame_command(finding, model, *refusal.command);
    if (const auto logged = refusal_logged_before(
            finding, model, refusal.scene.time + std::chrono::milliseconds(100));
        logged && model.recording.probe(Hook::device_event) == nullptr)
      return blame_command(finding, model, *logged, false);
    if (refusal.error == kernel::kEtimedout && (request.mask & kernel::kAttrAv) != 0 &&
        !refusal.table_asked)
      return blame_neighbour(finding, request);
    // iWARP has states of its own.
    const bool by_table = refusal.from && to &&
                          (refusal.table_asked ? !refusal.table_allows : !qp.device->is_iwarp());
    const auto rule = by_table ? transition_rule(qp.type, *refusal.from, *to) : std::nullopt;
    if (rule && blame_rule(finding, *rule, request.mask, move)) return;
    finding.say(
        refusal.table_asked && refusal.table_allows
            ? "The transition and its set of attributes are valid, so the driver refused a value."
            : "The trace does not show what the driver or the core objected to.");
    finding.advice = "check the values against the device's limits, and that the address resolves.";
  }

  // On RoCE the core looks up the peer's MAC address before it asks the driver.
  static void blame_neighbour(Finding& finding, const event::ModifyQp& request) {
    const std::string peer = ip_text(request.dest_gid);
    finding.by_network = Finding::ByNetwork::any;
    finding.facts["unresolved"] = peer;
    finding.blame(peer + " did not answer the search for its MAC address within a second.");
    finding.advice = "check the peer's GID and this side's GID index, and that `ping` reaches it.";
  }

  static bool blame_rule(Finding& finding, const TransitionRule& rule, uint32_t mask,
                         const std::string& move) {
    const auto missing = bit_names(Meaning::qp_mask, rule.allowed ? rule.required & ~mask : 0);
    const auto forbidden = bit_names(
        Meaning::qp_mask, rule.allowed ? mask & ~(rule.required | rule.optional |
                                                  kernel::kAttrState | kernel::kAttrRateLimit)
                                       : 0);
    finding.facts["missing"] = missing;
    finding.facts["forbidden"] = forbidden;
    if (!rule.allowed) {
      finding.blame("no QP can go from " + move + ".");
      finding.advice =
          "go through RESET, INIT, RTR and RTS in turn; from RESET, only INIT is open.";
      return true;
    }
    if (!missing.empty())
      finding.blame(fmt::format("{} needs {}.", move, fmt::join(missing, ", ")));
    if (!forbidden.empty())
      finding.blame(fmt::format("{} does not take {}.", move, fmt::join(forbidden, ", ")));
    finding.advice = "correct the attribute mask.";
    return !missing.empty() || !forbidden.empty();
  }

  Incidents<Refusal> refusals_;
};

}  // namespace

RT_DEFINE_CHECK(bad_qp_transition, BadQpTransition)

}  // namespace rdmatrace
