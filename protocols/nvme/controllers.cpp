// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Turns nvme's events into the model's sessions, channels and timeouts.
#include "analyzers/model/model.h"
#include "base/strings.h"
#include "protocols/nvme/nvme.h"
#include "traces/events/names.h"

namespace rdmatrace::nvme {
namespace {

void tell_state(Model& model, const SessionPtr& session, uint32_t state) {
  model.sessions.state_seen({session, name_of(Meaning::ctrl_state, state), state == kLive});
}

void describe_controller(Model& model, const event::NvmeCtrl& e) {
  const SessionPtr session = model.sessions.open(
      protocol(), e.ctrl, "nvme" + std::to_string(e.instance), Event(e.header).has(RT_EXISTING));
  session->service = text_of(e.subsystem);
  session->peer_id = e.cntlid;
  session->channels = e.io_queues;
  session->channels_wanted = e.io_queues_wanted;
  session->keep_alive = std::chrono::seconds(e.keep_alive_s);
  tell_state(model, session, e.state);
}

void follow_states(Model& model) {
  model.feed.on_entry({Hook::nvme_state}, [](Call& call) {
    const auto* args = call.args<event::CtrlState>();
    if (call.operation && args != nullptr && args->to == kConnecting)
      call.operation->start_reconnecting(call.begin);
  });
  model.feed.on_return({Hook::nvme_state}, [&model](Call& call) {
    const auto* args = call.args<event::CtrlState>();
    const SessionPtr session = model.sessions.at(call.object());
    if (!session || args == nullptr || call.result == 0) return;
    if (args->to == kResetting || args->to == kDeleting) session->asked = call.begin;
    if (args->to == kLive) session->last_live = call.begin;
    if (args->to == kDeleting) session->deleted = call.begin;
    tell_state(model, session, args->to);
  });
  // A new controller is first seen when it allocates its admin queue.
  model.feed.on_entry({Hook::nvme_alloc_queue}, [&model](Call& call) {
    const SessionPtr session = model.sessions.at(call.object());
    if (!session || !call.operation || call.operation->kind != Operation::Kind::connect) return;
    call.operation->belongs_to(session);
    session->operation = call.operation;
  });
  model.feed.on_return({Hook::nvme_property_set}, [](Call& call) {
    const auto* property = call.args<event::PropertySet>();
    if (property != nullptr && call.operation && !call.operation->reconnecting_since)
      call.operation->farewell = {"Property Set", "offset " + hex(property->offset), call.begin,
                                  call.result};
  });
}

void follow_queues(Model& model) {
  model.feed.on<event::NvmeQueue>([&model](const event::NvmeQueue& e) {
    const SessionPtr session = model.sessions.at(e.ctrl);
    model.connections.assign_channel(
        Event(e.header), {&protocol(), false, e.qid, session, session ? session->service : ""},
        e.cm_id, e.qp);
  });
  model.feed.on<event::NvmetQueue>([&model](const event::NvmetQueue& e) {
    model.connections.assign_channel(
        Event(e.header), {&protocol(), true, e.qid, nullptr, std::string(text_of(e.subsystem))},
        e.cm_id, e.qp);
  });
}

// The host waits for two completions a command, the send's and the reply's.
void tell_timeout(Model& model, const event::CommandTimeout& e) {
  using Awaits = Timeout::Awaits;
  model.sessions.timed_out({
      .time = time_of(e),
      .channel = {&protocol(), false, e.qid, model.sessions.at(e.ctrl)},
      .owner = {0, "nvme_rdma"},
      .command = command_text(e.qid, e.opcode, e.fabrics_type),
      .tag = e.tag,
      .awaits = e.awaited == 0   ? Awaits::nothing
                : e.awaited == 1 ? Awaits::reply
                                 : Awaits::send_and_reply,
      .opcode = e.opcode,
      .qp = model.objects.qp(e.qp),
      .while_connecting = e.state == kConnecting,
      .hook = Event(e.header).hook(),
      .tid = e.header.tid,
  });
}

// The scope is "nvmet/SUBSYSTEM/NAMESPACE".
void note_backing_device(Model& model, const event::Setting& e) {
  constexpr std::string_view kStart = "nvmet/";
  std::string_view scope = text_of(e, e.scope);
  const std::string_view key = text_of(e, e.key);
  const std::string_view value = text_of(e, e.value);
  if (!scope.starts_with(kStart) ||
      (key != "device_path" && key != "inflight" && key != "dm/suspended"))
    return;
  scope.remove_prefix(kStart.size());
  const size_t slash = scope.rfind('/');
  if (slash == std::string_view::npos) return;
  BackingDevice& device = model.backing.change(std::string(scope.substr(0, slash)),
                                               std::string(scope.substr(slash + 1)), time_of(e));
  if (key == "device_path") {
    device = {std::string(value)};
  } else if (key == "dm/suspended") {
    device.suspended = value == "1";
  } else {
    device.in_flight = 0;
    for (const std::string_view count : split(value, " "))
      device.in_flight += parse_number<uint32_t>(count).value_or(0);
  }
}

}  // namespace

void follow(Model& model) {
  Feed& feed = model.feed;
  feed.on<event::NvmeCtrl>([&model](const event::NvmeCtrl& e) { describe_controller(model, e); });
  feed.on<event::Gone>([&model](const event::Gone& e) {
    if (e.kind == RT_OBJECT_NVME_CTRL) model.sessions.close(e.object);
  });
  feed.on<event::CommandTimeout>(
      [&model](const event::CommandTimeout& e) { tell_timeout(model, e); });
  feed.on<event::Setting>([&model](const event::Setting& e) { note_backing_device(model, e); });
  follow_states(model);
  follow_queues(model);
}

bool describe_operation(const Model& model, const Call& root, Operation& operation) {
  if (const auto* queue = root.args<event::NvmetQueue>()) {
    operation.subject = "target queue " + std::to_string(queue->qid);
    operation.peer_id = queue->cntlid;
    operation.queues = 1;
    operation.qp = root.qp;
    return true;
  }
  const SessionPtr session = model.sessions.at(root.object());
  if (session) operation.belongs_to(session);
  // nvme's core also deletes the controllers of other transports.
  return session || operation.kind != Operation::Kind::disconnect;
}

}  // namespace rdmatrace::nvme
