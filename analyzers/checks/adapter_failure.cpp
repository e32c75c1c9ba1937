// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An adapter or its firmware died, did not answer, or refused a command.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/adapter_deaths.h"
#include "analyzers/findings/dma_faults.h"
#include "analyzers/findings/firmware_explanation.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class AdapterFailure : public Check {
  using Outcome = FailedCommand::Outcome;

 public:
  explicit AdapterFailure(Model& model) : model_(model), deaths_(model), failures_(model, explain) {
    model.firmware.answered.listen([this](const Firmware::Answer& answer) {
      if (!answer.failure) return;
      cover_lines([&](const FailedCommand& logged) { return logged.command == answer.command; });
      last_seen_[answer.command] = answer.failure->end;
      if (may_matter(answer)) failures_.add(describe(answer.call, answer.failure));
    });
    model.feed.on_return({Hook::alloc_mr, Hook::alloc_mr_integrity, Hook::modify_qp},
                         [this](const Call& call) {
                           if (call.result != 0) note_specific_fault();
                         });
    model.log.heard.listen([this](const LogLine& line) { read(line); });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::object_add});
    conclusion.needs_log();
    conclusion.reads_log();
    conclusion.needs_of_used_devices(Evidence::firmware_commands, "firmware commands");
    const auto& devices = model_.objects.all_devices();
    if (std::any_of(devices.begin(), devices.end(), [](const DevicePtr& device) {
          return device->driver != nullptr && device->driver->firmware != nullptr;
        }))
      conclusion.needs({Hook::device_event});
    deaths_.conclude(conclusion);
    failures_.conclude(conclusion);
    explain_dma_faults(conclusion);
    for (const auto& [context, calls] : model_.feed.threads()) look_at(conclusion, calls.back());
  }

 private:
  struct Failure {
    std::shared_ptr<FailedCommand> command;
    std::vector<Link> links = {};
    std::string function = {};  // that it was sent for
    QpPtr qp = {};
    std::optional<Time> born = {};
    std::optional<LogLine> line = {};
    bool covered = false;  // a line of what a probe has seen
    bool open = false;
  };

  // Drivers and processes ask for features that may be missing, and get on without them.
  static bool may_matter(const Firmware::Answer& answer) {
    const FailedCommand& failure = *answer.failure;
    return !failure.is_routine() && (answer.call.parent != nullptr || matters_by_itself(failure));
  }

  static bool matters_by_itself(const FailedCommand& failure) {
    return failure.outcome == Outcome::unanswered ||
           (failure.outcome == Outcome::refused && !failure.by_process &&
            concerns_rdma(failure.command));
  }

  Failure describe(const Call& call, std::shared_ptr<FailedCommand> command) const {
    Finding scratch;
    Failure failure{std::move(command), {}, "", call.qp};
    if (call.qp) {
      link_to(scratch, *call.qp, *call.qp->life);
      failure.born = origin_of(*call.qp);
    }
    if (call.connection) link_to(scratch, *call.connection);
    if (call.operation && call.operation->session) link_to(scratch, *call.operation->session);
    const Call* verb = call.parent;
    while (verb != nullptr && is_driver_op(verb->hook) && verb->parent != nullptr)
      verb = verb->parent;
    if (verb != nullptr) {
      failure.function = model_.recording.symbol(verb->header().function).name;
      std::shared_ptr<const Resource> object = model_.objects.pd(verb->object());
      if (!object) object = model_.objects.mr(verb->object());
      if (object && scratch.links.empty()) scratch.links.push_back(consumer_link(object->owner));
    }
    failure.links = std::move(scratch.links);
    failure.links.push_back(thread_link(call.header().tid));
    return failure;
  }

  // A line may come just before or just behind what the probes see of the same failure.
  template <typename Wanted>
  void cover_lines(Wanted wanted) {
    auto& kept = failures_.kept();
    size_t looked_at = 0;
    for (auto one = kept.rbegin(); one != kept.rend() && ++looked_at <= IncidentRoom::kRecent &&
                                   model_.feed.now() - one->command->end <= 1s;
         ++one)
      one->covered |= one->line && wanted(*one->command);
  }

  // A failed pool or modify names the refusal as its cause.
  void note_specific_fault() {
    last_specific_ = model_.feed.now();
    cover_lines([](const FailedCommand& logged) { return logged.outcome == Outcome::refused; });
  }

  void read(const LogLine& line) {
    if (line.kind == Message::Kind::pool_failed) return note_specific_fault();
    if (line.kind == Message::Kind::modify_failed) return;
    const std::optional<FailedCommand> logged = logged_command(model_, line);
    if (!logged || logged->is_routine() || !matters_by_itself(*logged) ||
        model_.firmware.is_reader(line.number("thread")))
      return;
    const auto seen = last_seen_.find(logged->command);
    if ((seen != last_seen_.end() && line.time - seen->second <= 2s) ||
        (logged->outcome == Outcome::refused && line.beside_probes && last_specific_ &&
         line.time - *last_specific_ <= 20ms))
      return;
    Failure failure{std::make_shared<FailedCommand>(*logged), {kAnyFailedConnect}};
    if (logged->outcome == Outcome::unanswered) failure.links.push_back(kAnyLoggedTrouble);
    if (line.number("thread") != 0) failure.links.push_back(thread_link(line.number("thread")));
    failure.line = line;
    failures_.add(std::move(failure));
  }

  // An entry without a return proves nothing, since returns can be missed. The stack decides.
  void look_at(Conclusion& conclusion, const Call& call) const {
    const auto* entry = call.args<event::FirmwareCommand>();
    const Duration limit = conclusion.options().slow * 5;
    if (entry == nullptr || call.seen_outside || model_.feed.now() - call.begin < limit ||
        model_.firmware.is_reader(call.header().tid))
      return;
    if (!call.stack || call.stack->time - call.begin < limit)
      return conclusion.cannot_tell(
          command_name(entry->command) +
          " has no answer, and no stack shows whether it is still awaited");
    Failure failure = describe(call, std::make_shared<FailedCommand>(
                                         FailedCommand{.command = entry->command,
                                                       .outcome = Outcome::unanswered,
                                                       .adapter = model_.firmware.adapter_of(call),
                                                       .begin = call.begin,
                                                       .end = call.stack->time}));
    failure.open = true;
    explain(conclusion, failure);
  }

  static std::string title_of(const FailedCommand& command, bool open) {
    const std::string name = command_name(command.command);
    switch (command.outcome) {
      case Outcome::refused:
        return fmt::format("the firmware of {} refused {}", command.adapter, name);
      case Outcome::unanswered:
        return fmt::format("the firmware of {} {} {}", command.adapter,
                           open ? "has not answered" : "did not answer", name);
      case Outcome::adapter_down:
        return fmt::format("the adapter {} takes no commands", command.adapter);
      default: return fmt::format("{} did not reach the firmware of {}", name, command.adapter);
    }
  }

  static void explain(Conclusion& conclusion, const Failure& failure) {
    const FailedCommand& command = *failure.command;
    const bool refused = command.outcome == Outcome::refused;
    if (failure.covered || (refused && command.told) ||
        (!command.failed_a_call && !matters_by_itself(command)))
      return;
    Episode episode;
    if (failure.line) episode.add(*failure.line);
    const std::string title = title_of(command, failure.open);
    Finding& finding = failure.line
                           ? conclusion.add(title, scene_at(episode, *failure.line))
                           : conclusion.add(title, command.begin, command.end, failure.born);
    finding.depth = Depth::adapter;
    finding.stands_in = true;
    finding.links.insert(finding.links.end(), failure.links.begin(), failure.links.end());
    finding.links.push_back(device_link(command.adapter));
    finding.signature =
        refused
            ? fmt::format("refused {} {} {}", command_name(command.command), command.status,
                          command.syndrome)
            : fmt::format("{} {}", command.outcome == Outcome::unanswered ? "unanswered" : "unsent",
                          command.adapter);
    finding.facts.update({{"failure", refused                                  ? "refused"
                                      : command.outcome == Outcome::unanswered ? "unanswered"
                                                                               : "unsent"},
                          {"device", command.adapter}});
    if (refused) {
      // It is no worse than what became of the call.
      finding.standing = Finding::Standing::else_found;
      if (failure.line) finding.reach = 2s;
    }
    if (failure.qp) add_qp_facts(finding.facts, *failure.qp);
    if (!failure.function.empty()) {
      finding.facts["function"] = failure.function;
      finding.say(fmt::format("The command was sent in {}{}.", failure.function,
                              failure.qp ? ", for " + qp_text(*failure.qp) : ""));
    }
    blame_command(finding, conclusion.model(), command);
    conclusion.quote_log(finding);
    if (failure.open) finding.end = conclusion.model().feed.now();
  }

  const Model& model_;
  AdapterDeaths deaths_;
  Incidents<Failure> failures_;
  std::map<uint32_t, Time> last_seen_;  // by command
  std::optional<Time> last_specific_;
};

}  // namespace

RT_DEFINE_CHECK(adapter_failure, AdapterFailure)

}  // namespace rdmatrace
