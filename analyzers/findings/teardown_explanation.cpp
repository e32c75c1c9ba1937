// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/teardown_explanation.h"

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

std::string phase_text(std::string_view phase) {
  static const std::map<std::string_view, std::string_view> texts{
      {"queued", "waiting for a worker"},    {"stop", "stopping the controller"},
      {"quiesce", "quiescing block queues"}, {"disconnect", "disconnecting"},
      {"modify", "modifying QPs"},           {"drain", "draining QPs"},
      {"cancel", "cancelling commands"},     {"mr_pool", "freeing MRs"},
      {"qp_destroy", "destroying QPs"},      {"cq_destroy", "destroying CQs"},
      {"remove_disks", "removing disks"},    {"free_queues", "freeing queues"},
      {"property_set", "Property Set"},      {"disable", "waiting for the controller to stop"},
      {"unregister", "unregistering"},       {"backing_device", "waiting for the backing device"},
      {"reconnect", "reconnecting"}};
  const auto found = texts.find(phase);
  return std::string(found == texts.end() ? phase : found->second);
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

  Finding& write(const BackingDevices& backing) {
    finding_.weight = operation_.duration().count();
    finding_.signature =
        culprit_ != nullptr ? std::string(hook_info(culprit_->hook).name) : "reconnect";
    finding_.reach = 1s;
    if (operation_.controller) link_to(finding_, *operation_.controller);
    if (operation_.qp) link_to(finding_, *operation_.qp, *operation_.qp->life);
    add_facts();
    show_phases();
    if (culprit_ != nullptr) show_sleep();
    if (!explain_keep_alive()) explain_culprit(backing);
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
    facts = {{"operation", kind_name(operation_.kind)},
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
                      counted(operation_.queues, operation_.controller ? "I/O queue" : "channel"),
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
      if (phase == "property_set" && operation_.disable) {
        text += fmt::format(" (offset {}) waiting for a reply{}", hex(operation_.disable->offset),
                            timed_out() ? "; timed out" : "");
      }
      finding_.details.push_back({Detail::Style::timed, text, time});
    }
    for (const auto& [hook, cost] : operation_.costs) {
      if (is_rdma_step(hook) && (&cost == culprit_ || cost.total >= operation_.duration() / 5))
        show_call(cost);
    }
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
    show_stack(finding_, "It slept in " + sleeping_place(*usual) + ":", *usual);
  }

  bool timed_out() const {
    return operation_.disable && operation_.disable->result != 0 && operation_.command_timed_out;
  }

  const Message* find_expiry() const {
    for (const Side& side : conclusion_.sides()) {
      for (const Message* message :
           side.model.messages.between(operation_.begin + side.shift - side.uncertainty,
                                       *operation_.end + side.shift + side.uncertainty)) {
        if (message->kind == Message::Kind::keep_alive_expired &&
            message->value("cntlid") == std::to_string(operation_.cntlid)) {
          return message;
        }
      }
    }
    return nullptr;
  }

  // The host sends no keep-alive while it tears down. The target looks for traffic once a period,
  // so it gives up after one to two periods of silence.
  bool explain_keep_alive() {
    if (!operation_.controller || !operation_.disable || operation_.disable->result == 0)
      return false;
    const std::chrono::seconds keep_alive(operation_.controller->facts.keep_alive_s);
    const Duration silence = operation_.disable->begin - operation_.begin;
    const bool confirmed = find_expiry() != nullptr;
    if (keep_alive == 0s || silence < (confirmed ? keep_alive / 2 : Duration(keep_alive)))
      return false;

    // The last keep-alive may be half a period old when the teardown starts.
    const Duration per_queue = silence / std::max<uint32_t>(operation_.queues, 1);
    const int64_t safe_queues = Duration(keep_alive) / 2 / std::max(per_queue, Duration(1));
    const int64_t safe_keep_alive = (silence * 2 / 5s + 1) * 5;
    finding_.facts["keep_alive"] = {{"seconds", keep_alive.count()},
                                    {"silent_seconds", seconds(silence)},
                                    {"confirmed", confirmed},
                                    {"safe_queues", safe_queues},
                                    {"safe_seconds", safe_keep_alive}};
    finding_.blame(
        fmt::format(
            "the teardown outlasted the keep-alive. The target heard nothing for {}; with a "
            "keep-alive of {} s it gives up after {} to {} s, {}. Property Set then {}.",
            time_text(silence), keep_alive.count(), keep_alive.count(), 2 * keep_alive.count(),
            confirmed ? "and its log shows that it dropped the controller"
                      : "so it had probably dropped the controller",
            timed_out() ? "waited out the admin timeout" : "failed"),
        confirmed);
    if (safe_queues > 0) {
      finding_.advice = fmt::format("at most {} in all (nvme connect -i {}) or ",
                                    counted(safe_queues, "I/O queue"), safe_queues);
    }
    finding_.advice += fmt::format("a longer keep-alive (-k {}).{}", safe_keep_alive,
                                   in_driver() ? " The time itself is spent in the driver." : "");
    return true;
  }

  void explain_culprit(const BackingDevices& backing) {
    if (culprit_ == nullptr) {
      finding_.blame("setting up the queues again is slow; the teardown was not.");
      finding_.advice =
          "fewer queues (nvme connect -i); `rdmatrace dump` shows where each connect waits.";
    } else if (culprit_->hook == Hook::nvmet_wait_io) {
      const QpPtr& qp = operation_.qp;
      backing.explain_wait(finding_, qp && qp->queue ? qp->queue->subsystem : "",
                           "waited " + time_text(culprit_->total));
    } else if (culprit_->hook == Hook::nvme_property_set) {
      finding_.blame(timed_out()
                         ? "the target did not answer Property Set before the admin timeout."
                         : "the target was slow to answer Property Set.");
      finding_.advice = "record the target too, and analyze both traces together.";
    } else if (in_driver()) {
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

Finding& explain_teardown(Conclusion& conclusion, const Operation& operation, const Cost* culprit,
                          const BackingDevices& backing) {
  return TeardownStory(conclusion, operation, culprit).write(backing);
}

}  // namespace rdmatrace
