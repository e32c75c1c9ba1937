// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/network/outages.h"

#include "base/text.h"

namespace rdmatrace {
namespace {

using OutageOf = Outage::Of;

bool is_connected_now(const Qp& qp) {
  return !end_of_service(qp) && !(qp.connection && qp.connection->taken_down) &&
         qp.state.value_or(kernel::kRts) >= (qp.device->is_iwarp() ? kernel::kReset : kernel::kRtr);
}

std::string inferred_name(const Session& session) {
  return "the source address of " + session.name;
}

}  // namespace

Outages::Outages(Model& model) : model_(model) {
  model.feed.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
    const DevicePtr device = model_.objects.live_device(e.device);
    if (device && e.async_event == kernel::kPortError) begin_at_port(device, e.port);
    if (device && e.async_event == kernel::kPortActive) end(OutageOf::port, device->name, e.port);
  });
  model.feed.on<event::Link>([this](const event::Link& e) { read_link(e); });
  model.feed.on<event::IpAddress>([this](const event::IpAddress& e) { read_address(e); });
  model.log.heard.listen([this](const LogLine& line) { read_line(line); });
  model.feed.on_entry({Hook::device_remove}, [this](Call& call) {
    note_removal(model_.objects.live_device(call.object()));
  });
  model.objects.on_device_death([this](const DevicePtr& device) {
    end(OutageOf::port, device->name, 0, false);
    end(OutageOf::device, device->name, 0, false);
  });
  model.feed.on_return({Hook::cm_resolve_addr}, [this](Call& call) { infer_lost_address(call); });
  model.operations.on_end([this](const OperationPtr& operation) {
    if (operation->kind == Operation::Kind::error_recovery) last_recovery_ = operation;
  });
}

void Outages::read_link(const event::Link& link) {
  const std::string interface(text_of(link.interface));
  const auto note_why = [&](Outage::Course* course) {
    if (course == nullptr || course->why != Outage::Why::unknown) return;
    course->why = link.up != 0 ? Outage::Why::carrier : Outage::Why::taken_down;
    course->interface = interface;
  };
  bool of_port = false;
  for (const auto& [address, device] : model_.objects.devices()) {
    for (const auto& [port, name] : device->interfaces) {
      if (name != interface || device->removal) continue;
      of_port = true;
      link.carrier != 0 ? end(OutageOf::port, device->name, port)
                        : note_why(begin_at_port(device, port));
    }
  }
  if (link.carrier != 0 || of_port) return end(OutageOf::interface, interface);
  // A VLAN or a bond lies above the port's own interface.
  const DeviceUsers users(model_.objects, [&](const Qp& qp) {
    return qp.life->route.interface == interface && is_connected_now(qp);
  });
  if (users.qps != 0)
    note_why(begin({OutageOf::interface, time_of(link), interface, {}, 0, users}));
}

void Outages::read_address(const event::IpAddress& address) {
  const Gid ip = std::to_array(address.ip);
  if (address.present != 0) return end(OutageOf::address, ip_text(ip));
  // An error that the removal has caused may be seen before the news of it.
  const DeviceUsers users(model_.objects, [&](const Qp& qp) {
    return local_address(qp) == ip && !(qp.connection && qp.connection->on_request);
  });
  if (users.qps != 0) begin({OutageOf::address, time_of(address), ip_text(ip), {}, 0, users});
}

// The line is all that a log and an older trace have.
void Outages::read_line(const LogLine& line) {
  if (line.kind != Message::Kind::link_down && line.kind != Message::Kind::link_up) return;
  const Recording::Probe* probe = model_.recording.probe(Hook::device_event);
  if (line.beside_probes && probe != nullptr && probe->state == RT_PROBE_ARMED) return;
  const std::vector<DevicePtr> devices =
      model_.objects.devices_of(driver_named(line.source()), line.value("adapter"));
  const DevicePtr device = line.has("device")    ? model_.objects.device_named(line.value("device"))
                           : devices.size() == 1 ? devices[0]
                                                 : nullptr;
  const std::string name =
      device ? device->name : line.value(line.has("device") ? "device" : "link");
  if (line.kind == Message::Kind::link_up) return end(OutageOf::port, name);
  if (device) {
    begin_at_port(device, line.number("port"), line);
  } else {
    begin({OutageOf::port, line.time, name, {}, 0, {}, line});
  }
}

void Outages::note_removal(const DevicePtr& device) {
  const DeviceUsers users(
      model_.objects, [&](const Qp& qp) { return qp.device == device && is_connected_now(qp); });
  if (users.qps != 0) begin({OutageOf::device, model_.feed.now(), device->name, device, 0, users});
}

// An older trace has no addresses. But a session that has worked did have its own.
void Outages::infer_lost_address(const Call& resolve) {
  const SessionPtr session = last_recovery_ ? last_recovery_->session : nullptr;
  if (!session || !resolve.operation || resolve.operation->session != session ||
      model_.recording.setting("recorder", "links") == "watched")
    return;
  if (resolve.result != kernel::kEaddrnotavail)
    return end(OutageOf::address, inferred_name(*session));
  Outage outage{.of = OutageOf::address,
                .begin = last_recovery_->begin,
                .name = inferred_name(*session),
                .inferred = true};
  outage.users.links = {{Link::To::session, session->serial}};
  if (last_recovery_->device)
    outage.users.links.push_back(port_link(last_recovery_->device->name, 0));
  begin(std::move(outage));
}

Outage::Course* Outages::begin_at_port(const DevicePtr& device, uint32_t port,
                                       std::optional<LogLine> line) {
  if (const auto open = open_.find({OutageOf::port, device->name, port}); open != open_.end())
    return open->second.get();
  const DeviceUsers users(model_.objects, [&](const Qp& qp) {
    return qp.device == device && (port == 0 || qp.port == 0 || qp.port == port) &&
           !(qp.connection && qp.connection->on_request);
  });
  return begin(
      {OutageOf::port, model_.feed.now(), device->name, device, port, users, std::move(line)});
}

Outage::Course* Outages::begin(Outage outage) {
  constexpr size_t kMaxOpen = 4096;
  if (open_.size() == kMaxOpen) return nullptr;
  const auto [open, added] =
      open_.try_emplace({outage.of, outage.name, outage.port}, outage.course);
  if (added) began(outage);
  return open->second.get();
}

void Outages::end(OutageOf of, const std::string& name, uint32_t port, bool came_back) {
  const auto last = open_.upper_bound({of, name, port == 0 ? UINT32_MAX : port});
  for (auto open = open_.lower_bound({of, name, port}); open != last; open = open_.erase(open)) {
    open->second->end = model_.feed.now();
    open->second->came_back = came_back;
  }
}

}  // namespace rdmatrace
