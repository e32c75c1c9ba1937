// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <unordered_map>

#include "analyzers/model/network/routes.h"

namespace rdmatrace {

// One packet that was sent again and again, and never got further.
struct Stall {
  QpPtr qp;
  QpLifePtr life;
  Time begin{};  // when it was first sent
  Time last{};
  uint32_t position = 0;
  uint32_t timeouts = 0;
  uint32_t payload = 0;
  bool is_read = false;    // so it is the response that is large
  bool overtaken = false;  // by later packets, which arrived

  // Random loss seldom hits one packet this often.
  bool is_stuck() const { return timeouts >= 3; }
};

// What one end of a route noticed.
struct LossAtEnd {
  Gid address = {};
  DevicePtr device = {};  // null if it is not in this trace
  uint64_t timeouts = 0;
  uint64_t stuck_timeouts = 0;  // those of them that belong to a stall that is stuck
  uint64_t quick_resends = 0;
  uint64_t gaps = 0;
  uint64_t packets = 0;  // that its resending QPs sent meanwhile
  bool overtaken = false;
  std::shared_ptr<const Stall> longest = {};
  uint32_t smallest_stuck = UINT32_MAX;  // payload
  uint32_t interface_mtu = 0;
};

// Resends between two addresses, without a long pause.
struct LossEpisode {
  std::array<LossAtEnd, 2> ends;  // the lower address first
  Time begin{};
  Time last{};
  Duration stalled{};  // in which some QP waited for a timeout
  Time stalled_until{};
  Time inspected{};
  Time answered_after{};  // some QP has sent a request and got a reply since then
  std::map<uint64_t, std::pair<QpPtr, QpLifePtr>> qps;  // some of them, by the life's serial
};
using LossEpisodePtr = std::shared_ptr<const LossEpisode>;

// Follows the resends of each QP. Those towards a peer that is known to be gone are no loss.
class Resends {
 public:
  Resends(Feed& feed, Objects& objects, const Routes& routes, Watchdog& watchdog);

  // The episode goes on changing after this.
  Signal<LossEpisodePtr> began;
  // The latest ones.
  const std::deque<std::shared_ptr<LossEpisode>>& episodes() const { return episodes_; }

 private:
  struct Watch {
    std::shared_ptr<Stall> stall;
    std::optional<uint32_t> sent;
    Time gap{};  // that it saw last
    std::weak_ptr<LossEpisode> episode;
    std::optional<event::QpCounts> counts = {};
  };

  // Null if it is no loss.
  std::shared_ptr<LossEpisode> episode_of(const QpPtr& qp, Time since);
  void note_resend(const event::Resend& resend);
  void note_timeout(const event::Resend& resend, const QpPtr& qp, LossEpisode& episode);
  void inspect_route(const Qp& stalled, LossEpisode& episode);
  void note_counts(const event::QpCounts& counts);

  Feed& feed_;
  const Objects& objects_;
  const Routes& routes_;
  Watchdog& watchdog_;
  std::unordered_map<Address, Watch> watches_;
  std::map<std::pair<Gid, Gid>, std::shared_ptr<LossEpisode>> open_;
  std::deque<std::shared_ptr<LossEpisode>> episodes_;
};

}  // namespace rdmatrace
