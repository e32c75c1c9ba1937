// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/timeline/timeline_collector.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {
namespace {

using Layer = SpanLabel::Layer;
using Outcome = SpanLabel::Outcome;

// The model gives phases to the steps of a teardown only. Empty if the call is not drawn.
std::string_view drawn_phase(const Call& call) {
  if (!call.phase.empty()) return call.phase;
  // The login that is a whole operation has a bar of its own.
  const bool is_root =
      call.operation && (call.parent == nullptr || call.parent->operation != call.operation);
  if (!is_root && step_of(call.hook).is(Step::opens_channel | Step::logs_in | Step::accepts))
    return "connect";
  switch (call.hook) {
    case Hook::create_user_qp: return "connect";
    case Hook::create_qp:
    case Hook::mr_pool_init: return call.result != 0 ? "connect" : "";
    default: break;
  }
  if (!call.operation || !call.operation->reconnecting_since || !is_rdma_step(call.hook)) return "";
  for (const Call* outer = call.parent; outer != nullptr; outer = outer->parent) {
    if (is_rdma_step(outer->hook)) return "";
  }
  return "cleanup";
}

std::string returned_text(const Protocol* protocol, int result) {
  return result < 0 || protocol == nullptr
             ? "returned " + errno_text(result)
             : fmt::format("returned {} status {:#x}", protocol->title, result);
}

bool call_failed(const Call& call) {
  const bool gives_status = step_of(call.hook).is(Step::gives_status);
  // rdma_disconnect refuses whenever the peer was quicker.
  return call.hook != Hook::cm_disconnect && (call.result < 0 || (gives_status && call.result > 0));
}

bool is_management_qp(const QpPtr& qp) { return qp && serves_its_device(*qp); }

// The order decides their lanes, so it must not depend on where they lie in memory.
std::vector<QpPtr> oldest_first(const std::set<QpPtr>& qps) {
  std::vector<QpPtr> sorted(qps.begin(), qps.end());
  std::sort(sorted.begin(), sorted.end(), [](const QpPtr& a, const QpPtr& b) {
    return std::tie(a->born, a->qp_num, a->address) < std::tie(b->born, b->qp_num, b->address);
  });
  return sorted;
}

}  // namespace

TimelineCollector::TimelineCollector(Model& model) : model_(model) {
  model.feed.on_return(every_hook(), [this](Call& call) { add_call(call, true); });
  model.feed.on_unreturned([this](Call& call) { add_call(call, false); });
  model.operations.on_end([this](const OperationPtr& operation) { add_operation(*operation); });
  model.firmware.answered.listen([this](const Firmware::Answer& answer) { add_command(answer); });
  follow_lives();
  follow_errors();
  follow_mrs();
  follow_recording();
}

std::optional<uint32_t> TimelineCollector::lane_of(const Call& call) {
  const auto* args = call.args<event::CtrlQueue>();
  if (const Protocol* protocol = args == nullptr ? nullptr : protocol_of_hook(call.hook))
    return lanes_.of_queue({protocol, false, args->qid, model_.sessions.at(args->ctrl)});
  if (call.qp) return lanes_.of_qp(call.qp);
  if (call.channel) return lanes_.of_queue(*call.channel);
  if (call.connection && call.connection->channel)
    return lanes_.of_queue(*call.connection->channel);
  return std::nullopt;
}

std::optional<uint32_t> TimelineCollector::lane_of(const Operation& operation) {
  if (operation.kind == Operation::Kind::qp_teardown) return std::nullopt;
  if (operation.kind == Operation::Kind::target_release) {
    return operation.qp ? lanes_.of_qp(operation.qp)
                        : lanes_.of_group(Lane::Role::target,
                                          fmt::format("{} target", operation.protocol->name));
  }
  return lanes_.of_group(Lane::Role::controller,
                         operation.subject.empty()
                             ? fmt::format("{} host", operation.protocol->name)
                             : operation.subject);
}

void TimelineCollector::add_call(const Call& call, bool returned) {
  const std::string_view phase = drawn_phase(call);
  if (phase.empty() || is_management_qp(call.qp)) return;
  const Time end = returned ? call.end : model_.feed.now();
  const bool failed = returned && call_failed(call);
  const bool trifle = returned && !failed && end - call.begin < std::chrono::milliseconds(1);
  // The connection manager takes each QP through its states, within the bar of the connect.
  if (trifle && call.hook == Hook::modify_qp && call.qp && call.qp->channel) return;
  std::optional<uint32_t> lane = lane_of(call);
  const auto outer_lane = call.operation ? lane_of(*call.operation) : std::nullopt;
  if (!lane) lane = outer_lane;
  if (!lane) {
    // A process may deregister MRs by the million.
    if (trifle) return;
    lane = lanes_.of_group(Lane::Role::owner, "other calls");
  }

  SpanLabel label{Layer::call, std::string(phase),
                  model_.recording.symbol(call.header().function).name};
  const Protocol* protocol = protocol_of_hook(call.hook);
  if (label.text.empty()) label.text = hook_info(call.hook).name;
  if (const auto* modify = call.args<event::ModifyQp>();
      modify != nullptr && (modify->mask & kernel::kAttrState) != 0) {
    label.text += " to " + name_of(Meaning::qp_state, modify->state);
  } else if (protocol != nullptr && protocol->describe_call != nullptr) {
    label.text += protocol->describe_call(call);
  }
  label.outcome = !returned ? Outcome::open : failed ? Outcome::failed : Outcome::done;
  label.note = !returned ? "no return was recorded"
               : failed  ? returned_text(protocol, call.result)
                         : "";
  if (call.driver_function != 0) {
    label.driver_function = model_.recording.symbol(call.driver_function).name;
  }
  Span span{*lane, call.begin, end, call.qp ? call.qp->qp_num : 0, call.in_driver};
  timeline_.spans.add(span, label);
  // Where a protocol's QPs are not known as channels, its own lane would miss these steps.
  if (outer_lane && lanes_.all()[*outer_lane].group != lanes_.all()[*lane].group) {
    span.lane = *outer_lane;
    timeline_.spans.add(span, label);
  }
}

// A queue's teardown sends a hundred quick ones, which its own bar covers.
void TimelineCollector::add_command(const Firmware::Answer& answer) {
  const Call& call = answer.call;
  if (!answer.failure && answer.time < std::chrono::milliseconds(5)) return;
  std::optional<uint32_t> lane = is_management_qp(call.qp) ? std::nullopt : lane_of(call);
  if (!lane && call.operation) lane = lane_of(*call.operation);
  if (!lane) lane = lanes_.of_group(Lane::Role::owner, "other calls");
  SpanLabel label{Layer::call, "firmware", command_name(answer.command)};
  if (const auto& failure = answer.failure) {
    label.outcome = Outcome::failed;
    label.note = failure->status != 0 ? fmt::format("refused with status {:#x}, syndrome {:#x}",
                                                    failure->status, failure->syndrome)
                                      : "returned " + errno_text(failure->result);
  }
  timeline_.spans.add({*lane, call.begin, model_.feed.now(), call.qp ? call.qp->qp_num : 0}, label);
}

void TimelineCollector::add_operation(const Operation& operation) {
  const std::optional<uint32_t> lane = lane_of(operation);
  if (!lane) return;
  const Time end = operation.end.value_or(model_.feed.now());
  SpanLabel label{Layer::operation, "", std::string(operation.name)};
  std::replace(label.text.begin(), label.text.end(), '_', ' ');
  if (!operation.end) {
    label.outcome = Outcome::open;
    label.note = "no end was recorded";
  } else if (timing_of(operation, model_.start).failed) {
    label.outcome = Outcome::failed;
    label.note =
        operation.result < 0 ? returned_text(operation.protocol, operation.result) : "failed";
  }
  timeline_.spans.add({*lane, operation.begin, end, operation.qp ? operation.qp->qp_num : 0},
                      label);
  if (const Duration queued = operation.phase("queued"); queued > Duration()) {
    timeline_.spans.add({*lane, operation.begin, operation.begin + queued},
                        {Layer::call, "queued", "waiting for a worker"});
  }
  if (operation.reconnecting_since) {
    const bool first = operation.kind == Operation::Kind::connect;
    timeline_.spans.add(
        {*lane, *operation.reconnecting_since, end},
        {Layer::call, first ? "connect" : "reconnect", first ? "connecting" : "reconnecting"});
  }
}

void TimelineCollector::end_life(const QpPtr& qp, Time end) {
  if (qps_.erase(qp) == 0) return;
  timeline_.spans.add({lanes_.of_qp(qp), qp->born, end, qp->qp_num},
                      {Layer::life, "", "the QP exists on " + qp->device->name, Outcome::done,
                       qp->existing ? "its creation was not recorded" : ""});
  lanes_.release(qp, end);
}

void TimelineCollector::end_state(uint64_t session, Time end) {
  const auto ended = states_.extract(session);
  if (!ended) return;
  const auto& [since, state] = ended.mapped();
  timeline_.spans.add(
      {lanes_.of_group(Lane::Role::controller, state.session->name), since, end},
      {Layer::life, state.live ? "" : "down",
       fmt::format("the {} is {}", state.session->protocol->session_noun, state.name)});
}

void TimelineCollector::end_all_lives(Time end) {
  for (const QpPtr& qp : oldest_first(qps_)) end_life(qp, end);
  while (!states_.empty()) end_state(states_.begin()->first, end);
}

void TimelineCollector::follow_lives() {
  Objects& objects = model_.objects;
  model_.feed.on<event::Qp>([this](const event::Qp& e) {
    const QpPtr qp = model_.objects.qp(e.qp);
    if (qp && !is_management_qp(qp)) qps_.insert(qp);
  });
  objects.on_qp_death([this](const QpPtr& qp) { end_life(qp, model_.feed.now()); });
  objects.on_device_death([this](const DevicePtr& device) {
    for (const QpPtr& qp : oldest_first(qps_)) {
      if (qp->device == device) end_life(qp, model_.feed.now());
    }
  });
  model_.feed.on_gap([this](const event::Cut& e) { end_all_lives(gap_start(e.since_ns)); });
  model_.sessions.state_seen.listen([this](const Sessions::State& state) {
    const uint64_t serial = state.session->serial;
    const auto known = states_.find(serial);
    if (known != states_.end() && known->second.second.name == state.name) return;
    end_state(serial, model_.feed.now());
    states_[serial] = {model_.feed.now(), state};
  });
  model_.sessions.closed.listen(
      [this](const SessionPtr& dead) { end_state(dead->serial, model_.feed.now()); });
}

void TimelineCollector::mark(const QpPtr& qp, const std::string& text, const std::string& note) {
  const Call* call = model_.feed.current();
  std::optional<uint32_t> lane;
  if (qp) {
    lane = lanes_.of_qp(qp);
  } else if (call != nullptr) {
    lane = lane_of(*call);
  }
  if (!lane) lane = lanes_.of_group(Lane::Role::owner, "other calls");
  const Time now = model_.feed.now();
  timeline_.spans.add({*lane, now, now, qp ? qp->qp_num : 0},
                      {Layer::mark, "", text, Outcome::failed, note});
}

void TimelineCollector::follow_errors() {
  Feed& feed = model_.feed;
  const auto qp = [this](Address address) { return model_.objects.qp(address); };
  feed.on<event::Completion>([this, qp](const event::Completion& e) {
    if (e.status == kernel::kSuccess || e.status == kernel::kFlush) return;
    mark(qp(e.qp), "error completion", name_of(Meaning::wc_status, e.status));
  });
  feed.on<event::Post>([this, qp](const event::Post& e) {
    if (e.result != 0) mark(qp(e.qp), "refused post", errno_text(e.result));
  });
  feed.on<event::Nak>([this, qp](const event::Nak& e) {
    mark(qp(e.qp), "NAK sent", fmt::format("syndrome {:#x}", e.syndrome));
  });
  feed.on<event::AsyncEvent>([this, qp](const event::AsyncEvent& e) {
    // The probe marks those that tell of trouble, and the end of a port's.
    if (Event(e.header).has(RT_URGENT) && e.async_event != kernel::kPortActive)
      mark(qp(e.qp), "event " + name_of(Meaning::async_event, e.async_event));
  });
  feed.on<event::CqFull>([this, qp](const event::CqFull& e) { mark(qp(e.qp), "CQ full"); });
  feed.on<event::PoolEmpty>(
      [this, qp](const event::PoolEmpty& e) { mark(qp(e.qp), "MR pool empty"); });
  model_.sessions.timed_out.listen([this](const Timeout& e) {
    mark(e.qp, "command timeout", fmt::format("opcode {:#x}", e.opcode));
  });
  feed.on<event::CmEvent>([this, qp](const event::CmEvent& e) {
    using namespace kernel;
    constexpr std::array kFailures{kAddrError, kRouteError, kConnectError, kUnreachable, kRejected};
    if (std::find(kFailures.begin(), kFailures.end(), e.cm_event) == kFailures.end()) return;
    mark(qp(e.qp), "CM event " + name_of(Meaning::cm_event, e.cm_event),
         fmt::format("status {}", e.status));
  });
}

void TimelineCollector::count_mrs(const Device& device, uint64_t mrs) {
  constexpr size_t kMaxDevices = 32;
  if (timeline_.mrs.size() == kMaxDevices && !timeline_.mrs.contains(device.name)) return;
  const auto newer = limits_.find(&device);
  MrSeries& series = timeline_.mrs[device.name];
  series.add(model_.feed.now(), mrs, newer != limits_.end() ? newer->second : device.facts.max_mr);
  series.exact &= device.counted;
}

void TimelineCollector::follow_mrs() {
  Feed& feed = model_.feed;
  const auto count = [this](Address address) {
    if (const DevicePtr device = model_.objects.live_device(address)) {
      count_mrs(*device, device->mrs);
    }
  };
  // Older objects are listed one by one, but they did not come that way.
  const auto count_if_new = [count](const auto& e) {
    if (!Event(e.header).has(RT_EXISTING)) count(e.device);
  };
  feed.on<event::Device>(count_if_new);
  feed.on<event::Mr>(count_if_new);
  feed.on<event::Inventory>([count](const event::Inventory& e) { count(e.device); });
  feed.on<event::Gone>([count](const event::Gone& e) {
    if (e.kind == RT_OBJECT_MR) count(e.device);
  });
  feed.on<event::AllocMr>([this](const event::AllocMr& e) {
    const DevicePtr device = model_.objects.live_device(e.device);
    if (!device || e.max_mr == 0) return;
    limits_[device.get()] = e.max_mr;
    count_mrs(*device, device->mrs);
  });
  model_.objects.on_device_death([this](const DevicePtr& device) {
    count_mrs(*device, 0);
    limits_.erase(device.get());
  });
}

Time TimelineCollector::gap_start(uint64_t since_ns) const {
  return std::min(std::max(to_time(since_ns), model_.start), model_.feed.now());
}

void TimelineCollector::add_gap(uint64_t since_ns, const SpanLabel& label) {
  timeline_.spans.add({lanes_.of_group(Lane::Role::recording, "missing events"),
                       gap_start(since_ns), model_.feed.now()},
                      label);
}

void TimelineCollector::follow_recording() {
  model_.feed.on<event::Log>([this](const event::Log& e) {
    constexpr size_t kLongestLine = 1024;  // the kernel's own limit
    Message bare{time_of(e), e.log_time_ns};
    bare.own_sense().stamp = model_.log.stamp();
    timeline_.log.add({time_of(e), bare.quoted(), e.level,
                       std::string(text_of(e, e.text).substr(0, kLongestLine))});
  });
  model_.feed.on<event::Loss>([this](const event::Loss& e) {
    const Hook hook = to_hook(e.probe);
    std::string note = name_of(Meaning::loss_cause, e.cause);
    if (hook != Hook::none) note += fmt::format(", at the probe {}", hook_info(hook).name);
    add_gap(e.since_ns, {Layer::gap, "", "some events were lost within", Outcome::done, note});
  });
  model_.feed.on<event::Cut>([this](const event::Cut& e) {
    mrs_left_out_ |= e.reason == RT_CUT_SIZE;
    if (gap_start(e.since_ns) == model_.feed.now()) return;
    add_gap(e.since_ns, {Layer::gap, "cut", "events were left out for"});
  });
}

Timeline TimelineCollector::finish() {
  for (const auto& [thread, calls] : model_.feed.threads()) {
    for (const Call& call : calls) {
      add_call(call, false);
      const bool root = call.parent == nullptr || call.parent->operation != call.operation;
      if (root && call.operation) add_operation(*call.operation);
    }
  }
  end_all_lives(model_.feed.now());

  const Recording& recording = model_.recording;
  if (mrs_left_out_ || recording.lost_since(Hook::object_add, {}) ||
      recording.lost_since(Hook::object_del, {})) {
    for (auto& [device, series] : timeline_.mrs) series.exact = false;
  }
  timeline_.start = model_.start;
  timeline_.end = model_.feed.now();
  timeline_.lanes = lanes_.all();
  timeline_.tracks = tracks_.finish();
  return std::move(timeline_);
}

}  // namespace rdmatrace
