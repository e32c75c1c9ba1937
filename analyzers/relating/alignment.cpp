// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/relating/alignment.h"

#include <algorithm>
#include <unordered_map>

namespace rdmatrace {
namespace {

struct Bounds {
  Duration low;
  Duration high;
  Duration middle() const { return low + (high - low) / 2; }
};

std::vector<Bounds> bounds_from(const std::vector<Handshake>& known,
                                const std::vector<Handshake>& other) {
  std::unordered_map<uint64_t, const Handshake*> by_identity;
  for (const Handshake& ours : known) by_identity[ours.identity] = &ours;
  std::vector<Bounds> all;
  for (const Handshake& theirs : other) {
    const auto found = by_identity.find(theirs.identity);
    if (found == by_identity.end() || found->second->passive == theirs.passive) continue;
    const Duration request = found->second->requested - theirs.requested;
    const Duration answer = found->second->answered - theirs.answered;
    const Bounds bounds = theirs.passive ? Bounds{request, answer} : Bounds{answer, request};
    if (bounds.low <= bounds.high) all.push_back(bounds);
  }
  return all;
}

std::optional<Clock> compare_traces(const std::vector<Handshake>& known,
                                    const std::vector<Handshake>& other) {
  std::vector<Bounds> all = bounds_from(known, other);
  if (all.empty()) return std::nullopt;
  // Ports are reused, so some matches may be chance. They disagree with the majority.
  std::sort(all.begin(), all.end(),
            [](const Bounds& a, const Bounds& b) { return a.middle() < b.middle(); });
  const Duration median = all[all.size() / 2].middle();
  const auto margin = std::chrono::seconds(1);
  std::erase_if(
      all, [&](const Bounds& b) { return b.low - margin > median || b.high + margin < median; });
  if (all.size() == 1 && std::min(known.size(), other.size()) > 16) return std::nullopt;

  Bounds common = all.front();
  for (const Bounds& bounds : all) {
    common = {std::max(common.low, bounds.low), std::min(common.high, bounds.high)};
  }
  // If the clocks have drifted, the bounds cross; that much is then uncertain.
  const Duration width = common.high - common.low;
  return Clock{0, common.middle(), width.count() >= 0 ? width / 2 : -width, all.size()};
}

}  // namespace

std::vector<Clock> align_clocks(std::span<const std::vector<Handshake>> traces) {
  std::vector<Clock> clocks(traces.size());
  std::vector<bool> placed(traces.size());
  for (size_t base = 0; base < traces.size(); ++base) {
    if (placed[base]) continue;
    placed[base] = true;
    clocks[base].base = base;
    for (std::vector<size_t> to_visit{base}; !to_visit.empty();) {
      const size_t known = to_visit.back();
      to_visit.pop_back();
      for (size_t other = 0; other < traces.size(); ++other) {
        const auto step =
            placed[other] ? std::nullopt : compare_traces(traces[known], traces[other]);
        if (!step) continue;
        clocks[other] = {base, clocks[known].offset + step->offset,
                         clocks[known].uncertainty + step->uncertainty, step->connections};
        placed[other] = true;
        to_visit.push_back(other);
      }
    }
  }
  return clocks;
}

}  // namespace rdmatrace
