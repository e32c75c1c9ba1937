// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/timeline/network_tracks.h"

#include <fmt/format.h>

#include <algorithm>

namespace rdmatrace {

NetworkTracks::NetworkTracks(Model& model) : model_(model) {
  model.feed.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
    const DevicePtr device = model_.objects.live_device(e.device);
    if (device && (e.async_event == kernel::kPortError || e.async_event == kernel::kPortActive))
      note(device->name, fmt::format("port {}", e.port), e.async_event == kernel::kPortActive);
  });
  model.feed.on<event::Link>([this](const event::Link& e) {
    for (const auto& [address, device] : model_.objects.devices()) {
      for (const auto& [port, interface] : device->interfaces) {
        if (interface == text_of(e.interface)) note(device->name, interface, e.carrier != 0);
      }
    }
  });
  model.log.heard.listen([this](const LogLine& line) {
    const bool up = line.kind == Message::Kind::link_up;
    if (!line.beside_probes && (up || line.kind == Message::Kind::link_down))
      note(line.value(line.has("device") ? "device" : "link"), "link", up);
  });
}

void NetworkTracks::note(const std::string& device, const std::string& name, bool up) {
  constexpr size_t kMaxTracks = 64;
  constexpr size_t kMaxOutages = 16384;
  if (!outages_.contains({device, name}) && (up || outages_.size() == kMaxTracks)) return;
  std::vector<Track::Stretch>& outages = outages_[{device, name}];
  const bool was_down = !outages.empty() && outages.back().end == Time::max();
  if (up && was_down) outages.back().end = model_.feed.now();
  if (up || was_down) return;
  // Past the limit, the last one takes in all that follow.
  if (outages.size() < kMaxOutages) outages.push_back({model_.feed.now(), {}});
  outages.back().end = Time::max();
}

std::vector<Track> NetworkTracks::finish() const {
  auto all = outages_;
  for (auto& [key, outages] : all)
    outages.back().end = std::min(outages.back().end, model_.feed.now());
  for (const auto& [device, rises] : model_.counters.rises()) {
    for (const Counters::Rise& rise : rises) {
      if (rise.meaning >= Counted::sent) continue;
      all[{device->name, std::string(rise.name.empty() ? "other counters" : rise.name)}].push_back(
          {rise.from, rise.to, rise.amount});
    }
  }
  std::vector<Track> tracks;
  tracks.reserve(all.size());
  for (auto& [key, stretches] : all) {
    // Devices of one name may have followed each other.
    std::sort(stretches.begin(), stretches.end(), [](const auto& a, const auto& b) {
      return std::tie(a.begin, a.end, a.rise) < std::tie(b.begin, b.end, b.rise);
    });
    tracks.push_back({key.first, key.second, std::move(stretches)});
  }
  return tracks;
}

}  // namespace rdmatrace
