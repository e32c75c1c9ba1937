// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/network/loss.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/text.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

void add_other_trace(Loss& loss, const Side& side) {
  const size_t far = loss.ends[0].device ? 1 : 0;
  LossAtEnd& end = loss.ends[far];
  for (const auto& [device, use] : side.model.routes.uses()) {
    if (use.local != end.address && !device->gids.contains(end.address)) continue;
    end.device = device;
    end.interface_mtu = side.model.routes.interface_mtu(device);
    loss.sides[far] = &side;
  }
  for (const auto& other : side.model.resends.episodes()) {
    if (other->ends[0].address != loss.ends[0].address ||
        other->ends[1].address != loss.ends[1].address ||
        other->begin - side.shift > loss.last + 10s || other->last - side.shift < loss.begin - 10s)
      continue;
    end = other->ends[far];
    loss.sides[far] = &side;
    loss.stalled = std::max(loss.stalled, other->stalled);
    loss.begin = std::min(loss.begin, other->begin - side.shift);
    loss.last = std::max(loss.last, other->last - side.shift);
    return;
  }
}

bool is_sign_of_loss(Counted meaning) { return meaning <= Counted::duplicate; }

// The times in which either device's counters showed loss, without a long pause.
std::vector<std::pair<Time, Time>> times_of_loss(const Counters& counters,
                                                 std::span<const LossAtEnd> ends) {
  std::vector<std::pair<Time, Time>> times;
  for (const LossAtEnd& end : ends) {
    const auto rises = counters.rises().find(end.device);
    if (rises == counters.rises().end()) continue;
    for (const Counters::Rise& rise : rises->second) {
      if (is_sign_of_loss(rise.meaning)) times.emplace_back(rise.from, rise.to);
    }
  }
  std::sort(times.begin(), times.end());
  std::vector<std::pair<Time, Time>> joined;
  for (const auto& [from, to] : times) {
    if (joined.empty() || from - joined.back().second > 10s) joined.emplace_back(from, to);
    joined.back().second = std::max(joined.back().second, to);
  }
  return joined;
}

void count_resends(Loss& loss) {
  for (const size_t index : {0, 1}) {
    const auto rise = [&](Counted meaning) { return rise_at(loss, index, meaning); };
    const uint64_t on_report = rise(Counted::gap_reported);
    LossAtEnd& end = loss.ends[index];
    end.timeouts =
        rise(Counted::ack_timeout) + std::max(rise(Counted::resent), on_report) - on_report;
    end.quick_resends = on_report + rise(Counted::resent_early);
    end.gaps = rise(Counted::gap_seen);
  }
}

}  // namespace

Loss loss_of(const Conclusion& conclusion, const LossEpisode& episode) {
  Loss loss{episode};
  for (const size_t end : {0, 1})
    loss.sides[end] = loss.ends[end].device ? &conclusion.sides().front() : nullptr;
  for (const Side& side : std::span(conclusion.sides()).subspan(1)) {
    if (loss.sides[0] == nullptr || loss.sides[1] == nullptr) add_other_trace(loss, side);
  }
  return loss;
}

std::vector<Loss> losses_by_counters(const Conclusion& conclusion,
                                     const std::map<DevicePtr, Routes::Use>& uses) {
  const Model& model = conclusion.model();
  const auto only_peer = [&](const DevicePtr& device) {
    const auto use = uses.find(device);
    if (use == uses.end()) return DevicePtr();
    // An older trace does not always show a QP's peer, so one that is unknown proves no second.
    std::set<DevicePtr> peers = use->second.peers;
    if (!model.counters.are_sampled()) peers.erase(nullptr);
    return peers.size() == 1 ? *peers.begin() : DevicePtr();
  };
  std::vector<Loss> losses;
  for (const auto& [device, use] : uses) {
    DevicePtr peer = only_peer(device);
    if (only_peer(peer) != device) peer = nullptr;
    if (peer && peer->name < device->name) continue;
    const bool one_route = peer || use.remotes == 1;
    LossEpisode episode{
        {{{one_route ? use.local : Gid{}, device}, {one_route ? use.remote : Gid{}, peer}}}};
    for (LossAtEnd& end : episode.ends) end.interface_mtu = model.routes.interface_mtu(end.device);
    for (const auto& time : times_of_loss(model.counters, episode.ends)) {
      std::tie(episode.begin, episode.last) = time;
      Loss& loss = losses.emplace_back(one_route ? loss_of(conclusion, episode)
                                                 : Loss{episode, {&conclusion.sides().front()}});
      loss.by_counters = true;
      count_resends(loss);
    }
  }
  const auto order = [](const Loss& loss) {
    return std::tie(loss.begin, loss.ends[0].device->name);
  };
  std::sort(losses.begin(), losses.end(),
            [&](const Loss& a, const Loss& b) { return order(a) < order(b); });
  return losses;
}

uint64_t rise_at(const Loss& loss, size_t end, Counted meaning, Time from, Time to) {
  const Side* side = loss.sides.at(end);
  if (side == nullptr) return 0;
  return side->model.counters.sum(loss.ends.at(end).device, meaning, from + side->shift,
                                  to + side->shift);
}

void show_path(Finding& finding, const Qp& qp, const QpLife& life) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& fact, Value value, std::string text) {
    finding.facts[fact] = std::move(value);
    parts.push_back(std::move(text));
  };
  const QpRoute& route = life.route;
  if (!route.interface.empty()) add("interface", route.interface, "interface " + route.interface);
  if (const auto vlan = qp.device->vlans.find(local_address(qp)); vlan != qp.device->vlans.end())
    add("vlan", vlan->second, fmt::format("VLAN {}", vlan->second));
  if (route.mtu != 0) add("path_mtu", route.mtu, "path MTU " + grouped(route.mtu));
  if (route.timeout != 0) {
    const Duration wait = 4096ns * (uint64_t{1} << route.timeout % 32);
    add("ack_timeout_seconds", seconds(wait), "timeout " + time_text(wait));
  }
  if (life.retry_count)
    add("retry_count", *life.retry_count, fmt::format("retry_cnt {}", *life.retry_count));
  if (!parts.empty()) finding.say(fmt::format("Its path: {}.", fmt::join(parts, ", ")));
}

void blame_mtus(Finding& finding, std::string_view interface, uint32_t mtu, std::string_view ping) {
  finding.facts["interface_mtu"] = mtu;
  finding.blame(fmt::format("the MTUs differ: {} takes {}.", interface, counted(mtu, "byte")));
  finding.advice =
      fmt::format("give both ends the same MTU, and connect again; {} must pass.", ping);
}

std::string ping_command(const Gid& from, const Gid& to, uint32_t bytes) {
  constexpr uint32_t kIpAndIcmp = 28;
  return fmt::format(
      "ping{}{} {}", bytes > kIpAndIcmp ? fmt::format(" -M do -s {}", bytes - kIpAndIcmp) : "",
      from == Gid{} ? "" : " -I " + ip_text(from), to == Gid{} ? "PEER" : ip_text(to));
}

}  // namespace rdmatrace
