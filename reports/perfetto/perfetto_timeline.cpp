// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/perfetto/perfetto_timeline.h"

#include <algorithm>

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"
#include "base/json.h"
#include "base/strings.h"

namespace rdmatrace {

TrackNames::TrackNames(Model& model) : model_(model) {
  model.feed.on<event::Stack>([this](const event::Stack& e) {
    if (!text_of(e, e.task).empty()) tasks_[e.thread] = text_of(e, e.task);
  });
  model.feed.on<event::Qp>([this](const event::Qp& e) {
    if (e.pid != 0) tasks_[e.pid] = text_of(e.owner);
  });
  model.objects.on_qp_death([this](const QpPtr& qp) {
    dead_qps_[{qp->address, qp->born}] = qp_text(*qp);
  });
}

std::string TrackNames::thread(uint32_t tid) const {
  const auto task = tasks_.find(tid);
  return fmt::format("{} {}", task == tasks_.end() ? "thread" : task->second, tid);
}

std::string TrackNames::qp(const Qp& qp) const {
  const auto dead = dead_qps_.find({qp.address, qp.born});
  if (dead != dead_qps_.end()) return dead->second;
  const QpPtr at_end = model_.objects.qp(qp.address);
  return qp_text(at_end ? *at_end : qp);
}

PerfettoTimeline::PerfettoTimeline(PerfettoWriter& writer, const std::string& name,
                                   const TrackNames& names, Duration shift)
    : writer_(writer),
      names_(names),
      shift_(shift),
      machine_(writer.add_track(PerfettoWriter::kRoot, name)) {
  const std::vector<Hook> hooks = every_hook();
  model_.feed.on_entry(hooks, [this](const Call& call) { enter(call); });
  model_.feed.on_return(hooks, [this](const Call& call) {
    Json outcome{{"result", errno_name(call.result)}};
    if (call.returned != 0) outcome["returned"] = hex(call.returned);
    if (is_firmware_command(call.hook)) {
      outcome.update({{"status", hex(answer_.status)},
                      {"syndrome", hex(answer_.syndrome)},
                      {"waited_ns", uint64_t{answer_.waited_ns}}});
    }
    leave(call, outcome);
  });
  model_.feed.on<event::FirmwareAnswer>([this](const event::FirmwareAnswer& e) { answer_ = e; });
  model_.feed.on_unreturned([this](const Call& call) { leave(call, {{"result", "not seen"}}); });
  model_.objects.on_qp_death([this](const QpPtr& qp) {
    writer_.end(show_state(*qp), now());
    qps_.erase({qp->address, qp->born});
  });
  model_.feed.on_gap([this](const event::Cut&) {
    for (auto& [context, on] : threads_) abandon_calls(on, before_);
    end_qps(before_);
  });
  model_.operations.on_end([this](const OperationPtr& operation) { add_operation(*operation); });
}

PerfettoWriter::Track PerfettoTimeline::group(Group which) {
  constexpr std::array kNames{"Findings",    "Tests",    "Operations", "Kernel log",
                              "Lost events", "Counters", "Tasks",      "QPs"};
  Track& track = groups_[which];
  const int rank = static_cast<int>(which);
  if (track == 0) track = writer_.add_track(machine_, kNames.at(rank - 1), rank);
  return track;
}

PerfettoTimeline::Thread& PerfettoTimeline::thread(uint64_t context) {
  Thread& known = threads_[context];
  if (known.track == 0) {
    const auto id = static_cast<uint32_t>(context);
    known.track = writer_.add_track(
        group(Group::threads),
        context == id ? names_.thread(id) : fmt::format("interrupts of CPU {}", id));
  }
  return known;
}

// A QP's track is a row of slices, one for each state.
PerfettoWriter::Track PerfettoTimeline::show_state(const Qp& qp) {
  const auto [entry, added] = qps_.try_emplace({qp.address, qp.born});
  QpTrack& shown = entry->second;
  if (added) {
    shown.track = writer_.add_track(group(Group::qps), names_.qp(qp));
  } else if (shown.state == qp.state) {
    return shown.track;
  } else {
    writer_.end(shown.track, now());
  }
  shown.state = qp.state;
  writer_.begin(shown.track, now(),
                qp.state ? name_of(Meaning::qp_state, *qp.state) : "state unknown", {});
  return shown.track;
}

std::pair<std::string, Json> PerfettoTimeline::describe(Event event) const {
  fmt::memory_buffer line;
  printer_.print(event, line);
  Json fields = Json::parse(line.begin(), line.end());
  std::string name = fields.at("event");
  for (const char* key : {"time_ns", "event", "type", "phase", "call"}) fields.erase(key);
  return {std::move(name), std::move(fields)};
}

void PerfettoTimeline::abandon_calls(Thread& on, Time time) {
  for (; on.depth != 0; --on.depth) writer_.end(on.track, time, {{"result", "not seen"}});
}

void PerfettoTimeline::end_qps(Time time) {
  for (const auto& [qp, shown] : qps_) writer_.end(shown.track, time);
  qps_.clear();
}

void PerfettoTimeline::enter(const Call& call) {
  Thread& on = thread(context_of(call.entry.view()));
  // The model has given up on them: their returns went with a part of the trace.
  if (call.parent == nullptr) abandon_calls(on, now());
  const auto [name, fields] = describe(call.entry.view());
  const auto* command = call.args<event::FirmwareCommand>();
  writer_.begin(on.track, call.begin + shift_,
                command != nullptr ? command_name(command->command) : name, fields);
  ++on.depth;
  if (const auto* cm = call.args<event::CmEvent>(); cm != nullptr && call.qp && !call.qp->died)
    writer_.instant(show_state(*call.qp), now(), name_of(Meaning::cm_event, cm->cm_event), fields);
}

void PerfettoTimeline::leave(const Call& call, const Json& arguments) {
  Thread& on = thread(context_of(call.entry.view()));
  if (on.depth == 0) return;
  writer_.end(on.track, now(), arguments);
  --on.depth;
  if (call.qp && !call.qp->died) show_state(*call.qp);
}

void PerfettoTimeline::count(const std::string& name, int64_t value) {
  Counter& counter = counters_[name];
  if (counter.track == 0) counter.track = writer_.add_counter(group(Group::counters), name);
  if (std::exchange(counter.value, value) != value) writer_.count(counter.track, now(), value);
}

// What is not a call goes on the track of its QP, or else of its thread.
void PerfettoTimeline::mark(Event event) {
  QpPtr qp;
  for (const Field& field : find_schema(event.type())->fields) {
    if (field.name == "qp") qp = model_.objects.qp(field.integer(event));
  }
  const auto* stack = event.as<event::Stack>();
  const bool on_io_path = event.type() >= RT_EVENT_mapping && event.hook() != Hook::none;
  if (!qp && stack == nullptr && !on_io_path) return;
  const Track track = qp                 ? show_state(*qp)
                      : stack != nullptr ? thread(stack->thread).track
                                         : thread(context_of(event)).track;
  const auto [name, fields] = describe(event);
  writer_.instant(track, now(), name, fields);
}

void PerfettoTimeline::push(Event event) {
  printer_.observe(event);
  before_ = now();
  model_.push(event);
  if (const auto* log = event.as<event::Log>()) {
    writer_.instant(group(Group::log), event.time() + shift_, event.text(log->text),
                    {{"level", log->level}});
  } else if (const auto* loss = event.as<event::Loss>()) {
    writer_.instant(group(Group::losses), now(), name_of(Meaning::loss_cause, loss->cause),
                    describe(event).second);
  } else if (const auto* setting = event.as<event::Setting>()) {
    const auto scope = split(event.text(setting->scope), "/");
    const auto value = parse_number<int64_t>(event.text(setting->value));
    // Most of a port's counters stay at 0.
    if (scope.size() == 4 && scope[3] == "counters" && value.value_or(0) != 0)
      count(fmt::format("{}/{} {}", scope[1], scope[2], event.text(setting->key)), *value);
  } else if (!event.has(RT_ENTRY) && !event.has(RT_RETURN)) {
    mark(event);
  }
  if (event.type() == RT_EVENT_qp || event.type() == RT_EVENT_cq || event.type() == RT_EVENT_mr ||
      event.type() == RT_EVENT_gone || event.type() == RT_EVENT_holder) {
    const LiveCounts live = model_.objects.live_counts();
    count("live QPs", static_cast<int64_t>(live.qps));
    count("live CQs", static_cast<int64_t>(live.cqs));
    count("live MRs", static_cast<int64_t>(live.mrs));
  }
}

void PerfettoTimeline::add_operation(const Operation& operation) {
  if (operation.kind == Operation::Kind::qp_teardown) return;
  const Timing timing = timing_of(operation, model_.start);
  const std::string subject = timing.subject.empty() ? "no controller" : timing.subject;
  // Slices of one track must nest, so one that overlaps gets another.
  auto& lanes = lanes_[subject];
  auto lane = std::find_if(lanes.begin(), lanes.end(),
                           [&](const auto& known) { return known.second <= operation.begin; });
  if (lane == lanes.end())
    lane = lanes.insert(lane, {writer_.add_track(group(Group::operations), subject), {}});
  lane->second = operation.begin + timing.total;
  Json arguments{{"queues", timing.queues}, {"failed", timing.failed}};
  for (const auto& [phase, time] : timing.phases)
    arguments[fmt::format("{}_seconds", phase)] = seconds(time);
  writer_.begin(lane->first, operation.begin + shift_, timing.kind, arguments);
  writer_.end(lane->first, lane->second + shift_);
}

void PerfettoTimeline::add_finding(const Finding& finding) {
  Json arguments{{"kind", finding.kind}, {"count", finding.count}, {"facts", finding.facts}};
  for (const Detail& detail : finding.details) {
    if (detail.style == Detail::Style::cause) arguments["cause"] = detail.text;
    if (detail.style == Detail::Style::likely_cause) arguments["likely_cause"] = detail.text;
  }
  if (!finding.tests.empty()) arguments["tests"] = finding.tests;
  if (!finding.advice.empty()) arguments["advice"] = finding.advice;
  const Track track = writer_.add_track(group(Group::findings),
                                        finding.kind + (finding.recovered ? " (recovered)" : ""));
  if (finding.end <= finding.begin)
    return writer_.instant(track, finding.begin + shift_, finding.title, arguments);
  writer_.begin(track, finding.begin + shift_, finding.title, arguments);
  for (const auto& [begin, end] : finding.moments)
    writer_.instant(track, begin + shift_, "seen", {});
  writer_.end(track, finding.end + shift_);
}

void PerfettoTimeline::add_report(const Report& report, size_t trace) {
  // These QPs live on. A call that is still open gets no end, which Perfetto shows.
  end_qps(now());
  for (const TestRun& run : model_.tests.all()) {
    writer_.begin(group(Group::tests), run.begin + shift_, run.test,
                  {{"variant", run.variant}, {"status", run.status}});
    writer_.end(group(Group::tests), run.end ? std::max(*run.end, run.begin) + shift_ : now());
  }
  for (const auto* findings : {&report.findings, &report.recovered}) {
    for (const Finding& finding : *findings) {
      if (finding.trace == trace) add_finding(finding);
    }
  }
}

}  // namespace rdmatrace
