// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/status/status.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

Status::Device device_status(const Model& model, const DevicePtr& device) {
  Status::Device status{device->name, {}, device->mrs, device->facts.max_mr};
  for (const auto& [port, state] : device->port_states)
    status.ports[port] = name_of(Meaning::port_state, state);
  const auto rises = model.counters.rises().find(device);
  if (rises == model.counters.rises().end()) return status;
  for (auto rise = rises->second.rbegin();
       rise != rises->second.rend() && model.feed.now() - rise->to <= 10s; ++rise) {
    if (rise->names_trouble()) status.rising[std::string(rise->name)] += rise->amount;
  }
  return status;
}

std::string name_within_session(const Qp& qp) {
  const Protocol* protocol = qp.channel ? qp.channel->protocol : nullptr;
  if (protocol == nullptr || protocol->channel_noun.empty()) return fmt::format("QP {}", qp.qp_num);
  if (qp.channel->number == 0 && !protocol->control_channel.empty())
    return std::string(protocol->control_channel);
  return fmt::format("{} {}", protocol->channel_noun, qp.channel->number);
}

void add_traffic(Status::Queue& status, const Model& model, const QpPtr& qp) {
  const Traffic::Round& round = model.traffic.last_round();
  const double interval = seconds(model.traffic.last_round_length());
  const bool of_process = qp->owner.pid != 0;
  if (interval == 0 ||
      (of_process && supply_of(*qp->device, Evidence::process_completions) == nullptr))
    return;
  const auto flows_of = [&](const QpPtr& end) {
    return round.contains(end) ? round.at(end) : Flows();
  };
  const Flows flows = flows_of(qp);
  const Flow& flow = flows[main_stage(flows)];
  status.requests_per_second = static_cast<double>(flow.requests) / interval;
  status.bytes_per_second = static_cast<double>(flow.bytes) / interval;
  if (of_process) return;
  status.open = flow.open;
  if (flow.open != 0) status.oldest = model.feed.now() - flow.oldest;
  status.latency = figures_of(flows);
  status.delay = locate_delay(status.latency, figures_of(flows_of(Objects::peer_of(*qp))));
}

Status::Queue queue_status(const Model& model, const QpPtr& qp) {
  Status::Queue status{name_within_session(*qp), qp->channel ? qp->channel->number : qp->qp_num,
                       qp->device->name, qp->qp_num,
                       qp->state ? name_of(Meaning::qp_state, *qp->state) : ""};
  const auto& queues = qp->life->queues;
  if (queues && model.feed.now() - time_of(*queues) < 2s) status.open = queues->sq_used;
  add_traffic(status, model, qp);
  return status;
}

std::string name_of_session(const Qp& qp) {
  if (qp.channel && qp.channel->session) return qp.channel->session->name;
  const bool has_peer = qp.owner.pid == 0 && qp.connection && qp.connection->remote.ip != Gid{};
  return owner_text(qp.owner) + (has_peer ? " with " + ip_text(qp.connection->remote.ip) : "");
}

std::vector<Status::Session> session_statuses(const Model& model) {
  std::map<std::string, Status::Session> by_name;
  for (const auto& [address, session] : model.sessions.live())
    by_name[session->name] = {session->name, session->state, session->service};
  for (const auto& [address, qp] : model.objects.qps()) {
    if (serves_its_device(*qp)) continue;
    const Status::Session around{name_of_session(*qp)};
    by_name.try_emplace(around.name, around)
        .first->second.queues.push_back(queue_status(model, qp));
  }
  std::vector<Status::Session> sessions;
  for (auto& [name, session] : by_name) {
    std::sort(session.queues.begin(), session.queues.end(), [](const auto& a, const auto& b) {
      return std::tie(a.number, a.device, a.qp_num) < std::tie(b.number, b.device, b.qp_num);
    });
    sessions.push_back(std::move(session));
  }
  return sessions;
}

// Of each thread the innermost, which is the one that the others wait for.
std::vector<Status::OpenCall> open_calls(const Model& model) {
  std::vector<Status::OpenCall> open;
  for (const auto& [context, calls] : model.feed.threads()) {
    if (calls.empty() || calls.back().seen_outside) continue;
    const Call& call = calls.back();
    open.push_back({model.recording.symbol(call.header().function).name,
                    call.operation ? operation_text(*call.operation)
                    : call.qp      ? qp_text(*call.qp)
                                   : "",
                    call.header().tid, model.feed.now() - call.begin});
  }
  std::stable_sort(open.begin(), open.end(),
                   [](const auto& a, const auto& b) { return a.age > b.age; });
  return open;
}

}  // namespace

Status status_of(const Model& model, const std::vector<Finding>& findings) {
  Status status{model.recording.machine().host, model.span(), model.traffic.last_round_length()};
  for (const auto& [address, device] : model.objects.devices())
    status.devices.push_back(device_status(model, device));
  std::sort(status.devices.begin(), status.devices.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  status.sessions = session_statuses(model);
  status.calls = open_calls(model);
  for (const Finding& finding : findings) {
    Time last = finding.end;
    for (const auto& [from, to] : finding.moments) last = std::max(last, to);
    status.findings.push_back({finding, std::max(Duration(), model.feed.now() - last)});
  }
  std::stable_sort(status.findings.begin(), status.findings.end(),
                   [](const auto& a, const auto& b) { return a.ago < b.ago; });
  return status;
}

}  // namespace rdmatrace
