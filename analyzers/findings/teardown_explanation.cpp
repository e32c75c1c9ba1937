// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/teardown_explanation.h"

#include <algorithm>

#include <fmt/format.h>
#include "analyzers/findings/firmware_explanation.h"
#include "analyzers/findings/phase_names.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

std::string fewer_channels(const Protocol* protocol) {
  return with_flag("fewer queues", protocol == nullptr ? "" : protocol->remedies.fewer_channels);
}

// The target's keep-alive may have run out meanwhile. False if that is not why it did not answer.
bool explain_silence(Finding& finding, const Protocol* protocol, const Silence& silence) {
  return protocol != nullptr && protocol->explain_silence != nullptr &&
         protocol->explain_silence(finding, silence);
}

void blame_farewell(Finding& finding, std::string_view farewell, bool timed_out) {
  finding.blame(
      fmt::format(fmt::runtime(timed_out ? "the target did not answer {} before the admin timeout."
                                         : "the target was slow to answer {}."),
                  farewell));
}

void blame_reconnect(Finding& finding) {
  finding.blame("setting up the queues again is slow; the teardown was not.");
}

std::string logged_title(const std::string& what, const LoggedTeardown& teardown) {
  const auto total = teardown.ended ? teardown.total : teardown.down;
  if (!total || total->at_least() <= 0s) return what + " waited out the admin timeout";
  if (total->error > 1s || !teardown.ended)
    return fmt::format("{} took at least {}", what, time_text(total->at_least()));
  return fmt::format("{} took {}", what, time_text(total->time));
}

class TeardownStory {
 public:
  TeardownStory(Conclusion& conclusion, const Operation& operation, const Cost* culprit)
      : conclusion_(conclusion),
        model_(conclusion.model()),
        operation_(operation),
        culprit_(culprit),
        finding_(conclusion.add(
            fmt::format("{} took {}", operation_text(operation), time_text(operation.duration())),
            operation.begin, *operation.end, operation.objects_born)) {}

  Finding& write() {
    finding_.weight = operation_.duration().count();
    finding_.signature =
        culprit_ != nullptr ? std::string(hook_info(culprit_->hook).name) : "reconnect";
    finding_.reach = 1s;
    finding_.is_wait = true;
    if (operation_.session) link_to(finding_, *operation_.session);
    if (operation_.session && operation_.farewell && operation_.farewell->result != 0)
      finding_.links.push_back(peer_id_link(operation_.peer_id));
    if (operation_.device) {
      finding_.links.push_back(device_link(operation_.device->name));
      finding_.links.push_back(port_link(operation_.device->name, 0));
    }
    if (operation_.qp) link_to(finding_, *operation_.qp, *operation_.qp->life);
    add_facts();
    show_phases();
    const bool in_firmware = explain_firmware();
    if (!explain_keep_alive(in_firmware) && !in_firmware) explain_culprit();
    conclusion_.quote_log(finding_, 0s);
    return finding_;
  }

 private:
  std::string name(uint32_t symbol) const { return model_.recording.symbol(symbol).name; }
  bool in_driver() const {
    return culprit_ != nullptr && culprit_->in_driver * 2 >= culprit_->total;
  }

  void add_facts() {
    Value& facts = finding_.facts;
    facts = {{"operation", operation_.name},
             {"controller", operation_.subject},
             {"seconds", seconds(operation_.duration())},
             {"queues", operation_.queues},
             {"seconds_per_queue", seconds(median_per_queue(operation_))},
             {"phases", Value::object()},
             {"calls", Value::array()}};
    for (const auto& [phase, time] : timing_of(operation_, model_.start).phases) {
      facts["phases"][std::string(phase)] = seconds(time);
    }
    for (const auto& [hook, cost] : operation_.costs) {
      if (is_rdma_step(hook)) facts["calls"].push_back(cost_facts(cost));
    }
    if (culprit_ != nullptr) facts["slowest"] = cost_facts(*culprit_);
    if (operation_.device) facts["device"] = operation_.device->name;
  }

  // The device's op for a call, also when it could not be probed.
  uint32_t driver_function(const Cost& cost) const {
    if (cost.driver_function != 0 || !operation_.device) return cost.driver_function;
    const Hook op = cost.hook == Hook::destroy_qp  ? Hook::op_destroy_qp
                    : cost.hook == Hook::modify_qp ? Hook::op_modify_qp
                    : cost.hook == Hook::dereg_mr  ? Hook::op_dereg_mr
                                                   : Hook::none;
    const auto found = operation_.device->ops.find(op);
    return found == operation_.device->ops.end() ? 0 : found->second.symbol;
  }

  Value cost_facts(const Cost& cost) const {
    Value facts{
        {"function", name(cost.function)}, {"calls", cost.calls}, {"seconds", seconds(cost.total)}};
    if (const uint32_t driver = driver_function(cost)) {
      facts["driver_function"] = name(driver);
      facts["driver_module"] = model_.recording.symbol(driver).module;
    }
    if (cost.driver_function != 0) {
      facts["driver_seconds"] = seconds(cost.in_driver);
      facts["core_seconds"] = seconds(cost.total - cost.in_driver);
    }
    return facts;
  }

  void show_phases() {
    if (operation_.queues > 1) {
      finding_.say(
          fmt::format("{} torn down in turn, {} each:",
                      counted(operation_.queues, operation_.session ? "I/O queue" : "channel"),
                      time_text(median_per_queue(operation_))));
    }
    Duration rest{};
    for (const auto& [phase, time] : timing_of(operation_, model_.start).phases) {
      constexpr std::array<std::string_view, 5> kAlwaysShown{"disconnect", "drain", "mr_pool",
                                                             "qp_destroy", "unassigned"};
      const bool minor =
          time < operation_.duration() / 50 &&
          std::find(kAlwaysShown.begin(), kAlwaysShown.end(), phase) == kAlwaysShown.end();
      if (minor) {
        rest += time;
        continue;
      }
      if (phase == "unassigned" && rest > 0s)
        finding_.details.push_back({Detail::Style::timed, "shorter phases", rest});
      std::string text = phase_text(phase);
      if (operation_.farewell && is_farewell_phase(phase)) {
        text = fmt::format("{} ({}) waiting for a reply{}", operation_.farewell->name,
                           operation_.farewell->argument, timed_out() ? "; timed out" : "");
      }
      finding_.details.push_back({Detail::Style::timed, text, time});
    }
    for (const auto& [hook, cost] : operation_.costs) {
      if (is_rdma_step(hook) && (&cost == culprit_ || cost.total >= operation_.duration() / 5))
        show_call(cost);
    }
  }

  bool is_farewell_phase(std::string_view phase) const {
    return std::any_of(operation_.costs.begin(), operation_.costs.end(), [&](const auto& entry) {
      const Step& step = step_of(entry.first);
      return step.is(Step::says_farewell) && step.phase == phase;
    });
  }

  void show_call(const Cost& cost) {
    finding_.say(fmt::format("{} to {} took {}{}", counted(cost.calls, "call"), name(cost.function),
                             time_text(cost.total), cost.driver_function != 0 ? ":" : "."));
    const Recording::Symbol& driver = model_.recording.symbol(driver_function(cost));
    if (cost.driver_function != 0) {
      finding_.details.push_back({Detail::Style::timed,
                                  fmt::format("in {} [{}]", driver.name, driver.module),
                                  cost.in_driver});
      finding_.details.push_back(
          {Detail::Style::timed, "in the core", cost.total - cost.in_driver});
    } else if (!driver.name.empty()) {
      finding_.say(fmt::format("The driver's share, in {}, was not measured.", driver.name));
    }
  }

  // The stack that was seen most often inside the culprit.
  void show_sleep() {
    std::map<std::vector<std::string>, unsigned> seen;
    const Stack* usual = nullptr;
    for (const auto& stack : operation_.stacks) {
      if (!stack->has_function(name(culprit_->function)) &&
          !stack->has_function(name(culprit_->driver_function)))
        continue;
      if (++seen[stack->frames] > (usual == nullptr ? 0 : seen[usual->frames])) usual = stack.get();
    }
    if (usual == nullptr) return;
    finding_.facts["asleep_in"] = sleeping_place(*usual);
    finding_.facts["stack"] = usual->frames;
    show_stack(finding_, model_, "It slept in " + sleeping_place(*usual) + ":", *usual);
  }

  bool explain_firmware() {
    const CommandCosts& commands =
        culprit_ != nullptr ? operation_.teardown_commands : operation_.reconnect_commands;
    show_commands(finding_, model_, operation_.device ? operation_.device->name : "the adapter",
                  commands);
    const bool of_rdma = culprit_ == nullptr || is_rdma_step(culprit_->hook);
    const Duration time = culprit_ != nullptr ? culprit_->total : operation_.phase("reconnect");
    if (of_rdma && blame_slow_command(finding_, commands, time)) return true;
    if (culprit_ != nullptr) show_sleep();
    return false;
  }

  bool timed_out() const {
    return operation_.farewell && operation_.farewell->result != 0 && operation_.command_timed_out;
  }

  bool target_gave_up() const {
    bool found = false;
    for (const Side& side : conclusion_.sides()) {
      side.model.log.visit(operation_.begin + side.shift - side.uncertainty,
                           *operation_.end + side.shift + side.uncertainty,
                           [&](const LogLine& line) {
                             found |= line.kind == Message::Kind::keep_alive_expired &&
                                      line.number("peer_id") == operation_.peer_id;
                             return !found;
                           });
    }
    return found;
  }

  // The target takes the release of each queue for a sign of life.
  bool explain_keep_alive(bool in_firmware) {
    if (!operation_.session || !operation_.farewell || operation_.farewell->result == 0)
      return false;
    const Silence silence{
        operation_.farewell->begin - operation_.last_disconnect.value_or(operation_.begin),
        operation_.session->keep_alive,
        std::max<uint32_t>(operation_.queues, 1),
        target_gave_up(),
        true,
        timed_out()};
    const std::string for_firmware = finding_.advice;
    if (!explain_silence(finding_, operation_.protocol, silence)) return false;
    if (in_firmware) {
      finding_.advice += " For the time itself: " + for_firmware;
    } else if (in_driver()) {
      finding_.advice += " The time itself is spent in the driver.";
    }
    return true;
  }

  void point_to_target() {
    finding_.by_network = Finding::ByNetwork::any;
    const bool seen = conclusion_.sees_peer(nullptr) ||
                      (operation_.session && model_.backing.serves(operation_.session->service));
    finding_.advice =
        seen ? "look at the network, and at the target's workers, which `rdmatrace dump` lists."
             : "record the target too, and analyze both traces together.";
  }

  void explain_culprit() {
    if (culprit_ == nullptr) {
      blame_reconnect(finding_);
      finding_.by_network = Finding::ByNetwork::any;
      finding_.advice = fewer_channels(operation_.protocol) +
                        "; `rdmatrace dump` shows where each connect waits.";
    } else if (step_of(culprit_->hook).is(Step::awaits_commands)) {
      const QpPtr& qp = operation_.qp;
      const std::string service = qp && qp->channel ? qp->channel->service : "";
      explain_wait_for_commands(finding_, model_, service, "waited " + time_text(culprit_->total));
      finding_.depth = Depth::aftermath;
      finding_.links.push_back(service_link(service));
    } else if (step_of(culprit_->hook).is(Step::says_farewell) && operation_.farewell) {
      blame_farewell(finding_, operation_.farewell->name, timed_out());
      point_to_target();
    } else if (step_of(culprit_->hook).is(Step::polls_peer)) {
      finding_.blame(fmt::format("{} waited {} for the target to say that it has stopped.",
                                 name(culprit_->function), time_text(culprit_->total)));
      // The timeout's finding says how far the question got.
      if (operation_.command_timed_out) finding_.depth = Depth::aftermath;
      point_to_target();
    } else if (step_of(culprit_->hook).is(Step::awaits_reply)) {
      finding_.blame(fmt::format("{} waited {} for a command that was under way.",
                                 name(culprit_->function), time_text(culprit_->total)),
                     false);
      point_to_target();
    } else if (in_driver()) {
      if (culprit_->hook == Hook::destroy_qp && shows_network_as_own_fault(operation_.device))
        finding_.by_network = Finding::ByNetwork::outage;
      finding_.blame(fmt::format("the driver's {} takes {} a call.",
                                 name(culprit_->driver_function),
                                 time_text(culprit_->in_driver / culprit_->calls)));
      finding_.advice = fmt::format("send this report to the maintainers of {}{}.",
                                    model_.recording.symbol(culprit_->driver_function).module,
                                    operation_.queues > 1 ? "; until then, use fewer queues" : "");
    } else {
      finding_.blame(fmt::format("{} takes {} a call.", name(culprit_->function),
                                 time_text(culprit_->total / culprit_->calls)));
      finding_.advice =
          is_rdma_step(culprit_->hook)
              ? "look at what it waits for: a drain waits for the driver's flush completions."
              : "look outside RDMA: this step belongs to the block layer or the consumer.";
    }
  }

  Conclusion& conclusion_;
  const Model& model_;
  const Operation& operation_;
  const Cost* culprit_;
  Finding& finding_;
};

}  // namespace

Duration median_per_queue(const Operation& operation) {
  std::vector<Duration> times;
  for (const auto& [queue, time] : operation.per_queue) times.push_back(time);
  std::sort(times.begin(), times.end());
  return times.empty() ? Duration() : times[times.size() / 2];
}

Finding& explain_teardown(Conclusion& conclusion, const Operation& operation, const Cost* culprit) {
  return TeardownStory(conclusion, operation, culprit).write();
}

Finding& explain_teardown(Conclusion& conclusion, const Scene& scene,
                          const LoggedTeardown& teardown, bool slow_down) {
  const Episode& episode = *scene.episode;
  const Protocol* protocol = scene.protocol();
  const std::string operation = teardown.is_reset ? "reset" : "disconnect";
  Finding& finding =
      conclusion.add(logged_title(operation + " of " + episode.subject, teardown), scene);
  const bool timed_out = !teardown.farewell.empty();
  finding.signature = slow_down ? "logged teardown" : "logged reconnect";
  finding.weight = (teardown.down ? teardown.down->time : 0s).count() + (timed_out ? 1 : 0);
  finding.reset_command = std::string(protocol->remedies.reset) + episode.subject;
  finding.facts.erase("side");
  finding.facts["operation"] = operation;
  if (episode.queues) finding.facts["queues"] = *episode.queues;
  if (teardown.total && teardown.total->error <= 1s)
    finding.facts["seconds"] = seconds(teardown.total->time);
  if (teardown.down && teardown.down->error <= 1s && (!teardown.up || teardown.up->error <= 1s)) {
    for (const auto& [phase, text, time] : teardown.parts) {
      finding.facts["phases"][phase] = seconds(time);
      finding.details.push_back({Detail::Style::timed, text, time});
    }
    if (teardown.per_queue) finding.facts["seconds_per_queue"] = seconds(*teardown.per_queue);
  }
  if (timed_out) {
    finding.facts["property_set_timed_out"] = true;
    if (explain_silence(finding, protocol, teardown.silence)) return finding;
    blame_farewell(finding, teardown.farewell, true);
    finding.advice = "look at the target's log.";
    return finding;
  }
  if (slow_down) {
    finding.blame("the driver is slow to drain or destroy a QP, or to free its MRs.", false);
  } else {
    blame_reconnect(finding);
  }
  finding.advice = fewer_channels(protocol) + ".";
  return finding;
}

}  // namespace rdmatrace
