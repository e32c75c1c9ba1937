// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/conclusion.h"

#include <algorithm>

#include "base/strings.h"
#include "traces/events/names.h"

namespace rdmatrace {

using namespace std::chrono_literals;

void Conclusion::cannot_tell(std::string reason) {
  if (doubt_.empty()) doubt_ = std::move(reason);
}

void Conclusion::needs(std::initializer_list<Hook> hooks) {
  for (const Hook hook : hooks) {
    if (is_driver_op(hook)) {
      needs_driver_op(hook);
    } else {
      needs_probe(hook);
    }
    for (const auto& [what, loss] : model().recording.losses()) {
      const auto& [lost_hook, cause] = what;
      if ((lost_hook == hook || lost_hook == Hook::none) && cause != RT_LOSS_LOG_OVERRUN &&
          matters(what)) {
        cannot_tell("events were lost: " + name_of(Meaning::loss_cause, cause));
      }
    }
  }
}

bool Conclusion::matters(const std::pair<Hook, uint32_t>& loss) const {
  const std::vector<TestRun>& runs = model().tests.all();
  return options_.test.empty() || runs.empty() ||
         std::any_of(runs.begin(), runs.end(), [&](const TestRun& run) {
           return run.losses.contains(loss) && run.matches(options_.test);
         });
}

// Without its module a function cannot have run, so nothing was missed.
void Conclusion::needs_probe(Hook hook) {
  const Recording::Probe* probe = model().recording.probe(hook);
  if (probe == nullptr) {
    cannot_tell(fmt::format("recorded without the probe {}", hook_info(hook).name));
  } else if (probe->state == RT_PROBE_UNAVAILABLE) {
    cannot_tell(probe->reason);
  } else if (probe->state == RT_PROBE_NO_MODULE && hook_info(hook).module == "ib_core") {
    cannot_tell("this kernel has no ib_core");
  }
}

void Conclusion::needs_driver_op(Hook hook) {
  needs_probe(Hook::device_add);
  for (const DevicePtr& device : model().objects.all_devices()) {
    const auto op = device->ops.find(hook);
    if (device->used && (op == device->ops.end() || !op->second.armed)) {
      cannot_tell(fmt::format("{}'s {} was not traced throughout", device->name,
                              hook_info(hook).name.substr(3)));
    }
  }
}

void Conclusion::needs_log() {
  for (const auto& [what, loss] : model().recording.losses()) {
    if (what.first == Hook::none && what.second != RT_LOSS_PROBES_OFF && matters(what)) {
      cannot_tell("log lines were lost: " + name_of(Meaning::loss_cause, what.second));
    }
  }
}

void Conclusion::needs_rxe() {
  const auto& devices = model().objects.all_devices();
  if (std::none_of(devices.begin(), devices.end(),
                   [](const DevicePtr& d) { return d->is_rxe(); })) {
    cannot_tell("rxe only");
  }
}

void Conclusion::needs_only_rxe_used() {
  needs_rxe();
  for (const DevicePtr& device : model().objects.all_devices()) {
    if (device->used && !device->is_rxe())
      cannot_tell("rxe only, and " + device->name + " was used");
  }
}

Finding& Conclusion::add(std::string title, Time begin, Time end, std::optional<Time> born) {
  Finding& finding = findings_.emplace_back();
  finding.kind = kind_;
  finding.signature = title;
  finding.title = std::move(title);
  finding.begin = begin;
  finding.end = end;
  finding.born = born.value_or(begin);
  if (born) finding.spans.emplace_back(*born, *born);
  return finding;
}

void Conclusion::count_unseen(Hook hook, uint64_t dropped) {
  if (!findings_.empty()) findings_.back().count += dropped + model().recording.suppressed(hook);
}

namespace {

// Lines of the same moment may be about somebody else.
bool concerns(const Finding& finding, std::string_view line, bool own_trace) {
  const Value& facts = finding.facts;
  if (const size_t at = line.find(" qp#");
      at != std::string_view::npos && facts.contains("qp_num")) {
    return own_trace &&
           line.substr(at + 4).starts_with(std::to_string(facts["qp_num"].integer()) + " ");
  }
  if (contains(line, " cq#")) return finding.kind == "cq-overflow";
  if (own_trace && facts["pid"].integer() != 0) return false;
  const std::string controller = own_trace ? facts["controller"].text() : "";
  return !line.starts_with("nvme nvme") || !controller.starts_with("nvme") ||
         line.starts_with("nvme " + controller + ":");
}

}  // namespace

void Conclusion::quote_log(Finding& finding, Duration after) const {
  constexpr unsigned kWarning = 4;
  constexpr int kLinesPerSide = 6;
  for (const Side& side : sides_) {
    const Duration slack = 20ms + side.uncertainty;
    int room = kLinesPerSide;
    for (const Message* message : side.model.messages.between(
             finding.begin + side.shift - slack, finding.end + side.shift + slack + after)) {
      if (message->level > kWarning || message->kind == Message::Kind::oops_end) continue;
      if (!concerns(finding, message->text, &side == &sides_.front())) continue;
      if (room-- == 0) break;
      finding.evidence.push_back(side.label + message->quoted());
    }
  }
}

void link_to(Finding& finding, const Connection& connection) {
  if (connection.remote.port != 0)
    finding.links.push_back({Link::To::connection, connection.identity()});
  if (connection.queue && connection.queue->controller)
    link_to(finding, *connection.queue->controller);
  // Trouble at the target ends in trouble for the host's controller.
  const ConnectionPtr peer = connection.peer.lock();
  if (peer && peer->queue && peer->queue->controller) link_to(finding, *peer->queue->controller);
}

void link_to(Finding& finding, const Controller& controller) {
  finding.links.push_back({Link::To::controller, controller.serial});
}

void link_to(Finding& finding, const Qp& qp, const QpLife& life) {
  finding.links.push_back({Link::To::qp, life.serial});
  if (life.dest_qp_num != 0) {
    const auto [low, high] = std::minmax(qp.qp_num, life.dest_qp_num);
    finding.links.push_back({Link::To::qp_pair, uint64_t{low} << 32 | high});
  }
  if (qp.connection) link_to(finding, *qp.connection);
  if (qp.queue && qp.queue->controller) link_to(finding, *qp.queue->controller);
}

Link consumer_link(const Owner& owner) {
  return {Link::To::consumer, std::hash<std::string>()(owner.name) + owner.pid};
}

Link subsystem_link(std::string_view nqn) {
  return {Link::To::subsystem, std::hash<std::string_view>()(nqn)};
}

bool was_taken_down(const Qp& qp, const QpLife& life, Time time) {
  const auto before = [&](const std::optional<Time>& when) { return when && *when <= time; };
  return before(life.taken_down) || before(qp.device->removal) ||
         (qp.connection && before(qp.connection->taken_down));
}

}  // namespace rdmatrace
