// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A call was entered and is known not to have returned.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/hung_tasks.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

// Longer than the connection manager's retries and the timeout of a login.
constexpr Duration kPatienceWithPeer = std::chrono::seconds(110);

class StuckCall : public Check {
 public:
  explicit StuckCall(Model& model) {
    model.watchdog.on_stack(
        [this, &model](const StackPtr& stack) { follow_old_call(model, stack); });
    model.feed.on_entry(every_hook(), [this](Call& call) {
      if (!old_calls_.empty()) old_calls_.erase(call.header().tid);
    });
    model.feed.on_gap([this](const event::Cut&) { old_calls_.clear(); });
    model.feed.on<event::Tick>([this, &model](const event::Tick& tick) {
      for (auto& [thread, call] : old_calls_) {
        if (time_of(tick) < call.next_look) continue;
        call.next_look = time_of(tick) + std::max<Duration>(std::chrono::seconds(1),
                                                            (call.last->time - call.since) / 4);
        model.watchdog.request({Lookup::Kind::stack, RT_AT_OVERDUE, thread});
      }
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::destroy_qp, Hook::drain_qp, Hook::modify_qp, Hook::dereg_mr});
    conclusion.uses(Evidence::teardowns);
    for (const auto& [context, calls] : conclusion.model().feed.threads())
      look_at(conclusion, calls);
    for (const auto& [thread, call] : old_calls_) {
      if (call.last->time - call.since >= conclusion.options().slow * 5) explain(conclusion, call);
    }
    conclusion.reads_log();
    std::set<int64_t> told;
    for (size_t i = 0; i < conclusion.size(); ++i)
      told.insert(conclusion.at(i).facts["tid"].integer());
    explain_blocked_tasks(conclusion, told);
    for (const LogLine& line : conclusion.model().log.all()) {
      if (line.kind == Message::Kind::overdue) explain_overdue(conclusion, line);
    }
  }

 private:
  // A call that began before the recording has no entry. But a thread whose stack never changes,
  // and that enters no traced function, has not left it.
  struct OldCall {
    std::string function;
    Time since;
    StackPtr last;
    Time next_look{};
  };

  void follow_old_call(const Model& model, const StackPtr& stack) {
    if (const auto known = old_calls_.find(stack->thread); known != old_calls_.end()) {
      if (known->second.last->frames == stack->frames) {
        known->second.last = stack;
      } else {
        old_calls_.erase(known);
      }
    } else if (stack->occasion == RT_AT_START && !model.feed.threads().contains(stack->thread)) {
      std::vector<Hook> hooks = hooks_that_are(Step::awaits_commands);
      hooks.insert(hooks.begin(), {Hook::drain_qp, Hook::drain_sq, Hook::drain_rq, Hook::modify_qp,
                                   Hook::dereg_mr, Hook::destroy_qp, Hook::cm_destroy_id});
      for (const Hook hook : hooks) {
        const Recording::Probe* probe = model.recording.probe(hook);
        const std::string name = probe == nullptr ? "" : model.recording.symbol(probe->symbol).name;
        if (stack->has_function(name))
          old_calls_.try_emplace(stack->thread, OldCall{name, stack->time, stack});
      }
    }
  }

  static void explain(Conclusion& conclusion, const OldCall& call) {
    const Stack& stack = *call.last;
    Finding& finding =
        conclusion.add(fmt::format("{} has not returned after at least {}", call.function,
                                   time_text(stack.time - call.since)),
                       call.since, stack.time);
    finding.signature = call.function;
    finding.say("It began before the recording, so its object is not known.");
    describe_thread(finding, conclusion.model(), call.function, stack.time - call.since, stack);
    finding.advice = "record from before the teardown starts, to see the QP and the driver's part.";
  }

  // ib_cm complains every 10 s for as long as it waits.
  static void explain_overdue(Conclusion& conclusion, const LogLine& line) {
    Episode episode;
    episode.add(line);
    Finding& finding = conclusion.add("the destroy of an ib_cm id has waited more than 10 s",
                                      scene_at(episode, line));
    finding.signature = "cm_destroy_id";
    finding.depth = Depth::aftermath;
    finding.by_network = Finding::ByNetwork::any;
    finding.facts.update(
        {{"function", "cm_destroy_id"}, {"references", line.number("references")}});
    finding.blame(
        "somebody still holds a reference of the id. Often that is a MAD whose send never "
        "completes, as when the port is down or its management QP is in error.",
        false);
    finding.advice = "look at the port's state (`rdma link`), and for errors of its QP 1.";
  }

  static void describe_thread(Finding& finding, const Model& model, const std::string& function,
                              Duration age, const Stack& stack) {
    finding.facts.update({{"function", function},
                          {"seconds", seconds(age)},
                          {"tid", stack.thread},
                          {"task", stack.task},
                          {"asleep_in", sleeping_place(stack)},
                          {"stack", stack.frames}});
    show_stack(finding, model,
               fmt::format("{} (tid {}) is still inside:", stack.task, stack.thread), stack);
  }

  // An entry without a return proves nothing, since returns can be missed. The stack decides.
  static void look_at(Conclusion& conclusion, const Feed::Calls& calls) {
    const Model& model = conclusion.model();
    const Duration limit = conclusion.options().slow * 5;
    // A command that is part of no other call is the adapter's matter alone.
    if (is_firmware_command(calls.front().hook)) return;
    const Call* call = &calls.back();
    while (call != nullptr && call->seen_outside) call = call->parent;
    if (call == nullptr || model.feed.now() - call->begin < limit) return;
    // Nor is a reset stuck that is between two of its many steps.
    if (call->stack && call->stack->time - call->begin >= limit &&
        call->stack->time - call->last_step < limit)
      return;
    const bool confirmed = call->stack && call->stack->time - call->begin >= limit &&
                           !model.recording.lost_since(call->hook, call->stack->time);
    if (confirmed && step_of(call->hook).is(Step::awaits_peer) &&
        call->stack->time - call->begin < kPatienceWithPeer) {
      conclusion.cannot_tell(fmt::format("{} was still waiting for its peer, within its timeout",
                                         model.recording.symbol(call->header().function).name));
    } else if (confirmed) {
      explain(conclusion, *call);
    } else if (model.feed.now() - std::max(call->begin, call->last_step) >=
               limit + std::chrono::seconds(1)) {
      conclusion.cannot_tell(
          fmt::format("{} has no return, and no stack shows whether it is still running",
                      model.recording.symbol(call->header().function).name));
    }
  }

  static void explain(Conclusion& conclusion, const Call& inner) {
    const Model& model = conclusion.model();
    const auto name = [&](const Call& call) {
      return model.recording.symbol(call.header().function).name;
    };
    const Call* outside_driver = is_firmware_command(inner.hook) ? inner.parent : &inner;
    const Call* op = nullptr;
    while (is_driver_op(outside_driver->hook) && outside_driver->parent != nullptr) {
      op = std::exchange(outside_driver, outside_driver->parent);
    }
    // The drain of one queue is only a part of the QP's.
    const Call& call =
        outside_driver->within(Hook::drain_qp) != nullptr && outside_driver->hook != Hook::modify_qp
            ? *outside_driver->within(Hook::drain_qp)
            : *outside_driver;
    const Stack& stack = *inner.stack;
    const Duration age = stack.time - call.begin;

    Finding& finding = conclusion.add(
        fmt::format("{} has not returned after {}", name(call), time_text(age)), call.begin,
        model.feed.now(), call.qp ? std::optional(origin_of(*call.qp)) : std::nullopt);
    finding.signature = name(call);
    finding.is_wait = true;
    if (call.operation) finding.born = std::min(finding.born, call.operation->objects_born);
    // The host's reset comes before the target's queues.
    finding.weight = call.operation && call.operation->session ? 1 : 0;

    if (call.qp) {
      add_qp_facts(finding.facts, *call.qp);
      link_to(finding, *call.qp, *call.qp->life);
      finding.say(fmt::format("It was called for {}.", qp_text(*call.qp)));
    } else if (call.object() != 0) {
      finding.facts["object"] = hex(call.object());
      finding.say(fmt::format("It was called for {}.", hex(call.object())));
    }
    if (call.operation && call.operation->kind != Operation::Kind::qp_teardown) {
      finding.facts["operation"] = call.operation->name;
      if (call.operation->session) link_to(finding, *call.operation->session);
      if (!call.operation->subject.empty())
        finding.say(fmt::format("It holds up the {}.", operation_text(*call.operation)));
    }
    describe_thread(finding, model, name(call), age, stack);
    const auto is_fresh = [&](const auto& look) { return look && time_of(*look) >= call.begin; };
    if (call.qp && (is_fresh(call.qp->life->counts) || is_fresh(call.qp->life->queues))) {
      finding.facts["outstanding"] = outstanding_facts(*call.qp->life);
      if (const std::string text = outstanding_text(*call.qp->life); !text.empty())
        finding.say((nothing_outstanding(*call.qp->life)
                         ? "Meanwhile nothing is outstanding in RDMA: "
                         : "Meanwhile ") +
                    text + ".");
    }

    finding.links.push_back(thread_link(call.header().tid));
    if (step_of(call.hook).is(Step::awaits_peer)) finding.by_network = Finding::ByNetwork::any;
    if (op != nullptr && !is_drain_op(op->hook)) {
      const Recording::Symbol& driver = model.recording.symbol(op->header().function);
      finding.facts["driver_function"] = driver.name;
      finding.blame(fmt::format("the driver's {} does not return; it sleeps in {}.", driver.name,
                                sleeping_place(stack)));
      finding.advice = fmt::format("send this report to the maintainers of {}.", driver.module);
    } else if (call.hook == Hook::drain_qp || call.hook == Hook::drain_sq ||
               call.hook == Hook::drain_rq) {
      explain_drain(finding, model, call, inner.hook);
    } else if (step_of(call.hook).is(Step::awaits_commands)) {
      const std::string service = call.channel ? call.channel->service : "";
      // With nothing to wait for, it is a fault of its own, whatever ended the connection.
      if (explain_wait_for_commands(finding, model, service, "waits")) {
        finding.as_consequence = fmt::format(
            "{} had still not returned at the end, after {}: the target waits for its backing "
            "device {}",
            name(call), time_text(age), finding.facts["backing_device"].text());
        finding.depth = Depth::aftermath;
        finding.links.push_back(service_link(service));
      } else if (call.qp) {
        explain_unflushed(finding, *call.qp);
      }
    } else {
      // Most such calls wait for another party, whose trouble is then the cause.
      finding.depth = Depth::aftermath;
      finding.advice =
          "look for the thread that it waits for: `rdmatrace dump` lists the stacks of blocked "
          "workers.";
    }
    conclusion.quote_log(finding);
  }

  // An iWARP disconnect only closes the QP, which flushes its receives but not its reads.
  static void explain_unflushed(Finding& finding, const Qp& qp) {
    const auto& counts = qp.life->counts;
    if (!qp.device->is_iwarp() || qp.life->asked_state != kernel::kSqd || !counts ||
        counts->signaled_sends <= counts->send_completions)
      return;
    const uint64_t open = counts->signaled_sends - counts->send_completions;
    finding.facts["unfinished_sends"] = open;
    finding.say(
        fmt::format("Of the QP's signaled sends, {} did not complete. The disconnect moved it to "
                    "SQD, and nobody to ERR.",
                    grouped(open)));
    finding.blame(
        "the commands wait for RDMA READs that the peer can no longer answer. Only ERR flushes "
        "those, and the target drains the QP only after this wait.",
        false);
    finding.advice =
        "report it to the maintainers of the target and of the driver; only a reboot frees the "
        "queue.";
  }

  static void explain_drain(Finding& finding, const Model& model, const Call& call,
                            Hook innermost) {
    if (call.qp && call.qp->srq != 0 && innermost == Hook::drain_qp) {
      finding.blame("the QP has an SRQ, so its drain waits for the event QP_LAST_WQE_REACHED.",
                    false);
      finding.advice = "ask the driver's maintainers why a QP in ERR does not get that event.";
      return;
    }
    Value& workers = finding.facts["cq_workers"] = Value::array();
    for (const auto& stack : model.watchdog.workers_between(call.begin, model.feed.now())) {
      const bool polls = contains(stack->task, "ib-comp") || stack->has_function("ib_cq_poll_work");
      if (!polls || stack->frames.empty() || workers.size() == 2) continue;
      workers.push_back({{"tid", stack->thread}, {"task", stack->task}, {"stack", stack->frames}});
      show_stack(finding, model,
                 fmt::format("The CQ worker {} (tid {}) is busy:", stack->task, stack->thread),
                 *stack);
    }
    finding.blame(workers.empty()
                      ? "the drain waits for the completion of its last request, which has not "
                        "been delivered."
                      : "the drain waits for a completion that the CQ worker cannot get to.",
                  workers.empty());
    finding.advice =
        workers.empty()
            ? "ask the driver's maintainers why a request on a QP in ERR is not flushed."
            : "look at what holds up the CQ worker.";
  }

  std::map<uint32_t, OldCall> old_calls_;
};

}  // namespace

RT_DEFINE_CHECK(stuck_call, StuckCall)

}  // namespace rdmatrace
