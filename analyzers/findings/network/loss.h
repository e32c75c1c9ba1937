// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Packets that were lost between two ends, whether probes or only counters tell of it.
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

struct Loss : LossEpisode {
  // The trace that has each end; null if none has.
  std::array<const Side*, 2> sides = {};
  bool by_counters = false;  // which belong to the whole device
};

// Joins what the other traces know of the same loss.
Loss loss_of(const Conclusion& conclusion, const LossEpisode& episode);
// For the devices whose resends no probe has shown.
std::vector<Loss> losses_by_counters(const Conclusion& conclusion,
                                     const std::map<DevicePtr, Routes::Use>& uses);

// The rise of a counter at one end in that time, or during the loss.
uint64_t rise_at(const Loss& loss, size_t end, Counted meaning, Time from, Time to);
inline uint64_t rise_at(const Loss& loss, size_t end, Counted meaning) {
  return rise_at(loss, end, meaning, loss.begin, loss.last + std::chrono::seconds(1));
}

void explain_loss(Conclusion& conclusion, const Loss& loss);

// What is known of the QP's interface, VLAN, path MTU, timeout and retries.
void show_path(Finding& finding, const Qp& qp, const QpLife& life);
void blame_mtus(Finding& finding, std::string_view interface, uint32_t mtu, std::string_view ping);

// What a RoCE packet needs besides its payload.
constexpr uint32_t kRoceHeaders = 60;
// "ping -M do -s 4128 -I FROM TO", which sends IP packets of that size.
std::string ping_command(const Gid& from, const Gid& to, uint32_t bytes = 0);

}  // namespace rdmatrace
