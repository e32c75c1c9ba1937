// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/network/resends.h"

#include <algorithm>

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

std::pair<Gid, Gid> addresses_of(const Qp& qp) {
  return std::minmax({local_address(qp), remote_address(qp)});
}

LossAtEnd& end_of(LossEpisode& episode, const Qp& qp) {
  return episode.ends[episode.ends[0].address == local_address(qp) ? 0 : 1];
}

}  // namespace

Resends::Resends(Feed& feed, Objects& objects, const Routes& routes, Watchdog& watchdog)
    : feed_(feed), objects_(objects), routes_(routes), watchdog_(watchdog) {
  feed.on<event::QpCounts>([this](const event::QpCounts& e) { note_counts(e); });
  feed.on<event::Resend>([this](const event::Resend& e) { note_resend(e); });
  feed.on<event::Gap>([this](const event::Gap& e) {
    const QpPtr qp = objects_.qp(e.qp);
    if (const auto episode = episode_of(qp, time_of(e))) {
      ++end_of(*episode, *qp).gaps;
      watches_[e.qp].gap = time_of(e);
    }
  });
  objects.on_qp_death([this](const QpPtr& qp) { watches_.erase(qp->address); });
  feed.on_gap([this](const event::Cut&) {
    watches_.clear();
    open_.clear();
  });
}

std::shared_ptr<LossEpisode> Resends::episode_of(const QpPtr& qp, Time since) {
  constexpr size_t kMaxQps = 64;
  constexpr size_t kMaxEpisodes = 4096;
  if (!qp || !crosses_network(*qp) || end_of_service(*qp) || routes_.is_peer_gone(*qp))
    return nullptr;
  const Time now = feed_.now();
  const std::pair<Gid, Gid> addresses = addresses_of(*qp);
  const auto is_over = [&](const auto& entry) { return since - entry.second->last > 10s; };
  if (open_.size() >= kMaxEpisodes) open_.clear();
  const auto [place, added] = open_.try_emplace(addresses);
  const bool fresh = added || is_over(*place);
  if (fresh)
    place->second = std::make_shared<LossEpisode>(
        LossEpisode{{{{addresses.first}, {addresses.second}}}, since});
  std::shared_ptr<LossEpisode> episode = place->second;
  episode->begin = std::min(episode->begin, since);
  episode->last = now;
  if (episode->qps.size() < kMaxQps) episode->qps.try_emplace(qp->life->serial, qp, qp->life);
  LossAtEnd& own = end_of(*episode, *qp);
  LossAtEnd& other = episode->ends[&own == episode->ends.data() ? 1 : 0];
  own.device = qp->device;
  if (!other.device) other.device = peer_device_of(*qp);
  for (LossAtEnd& end : episode->ends) {
    if (end.interface_mtu == 0) end.interface_mtu = routes_.interface_mtu(end.device);
  }
  if (!fresh) return episode;
  if (episodes_.size() == kMaxEpisodes) episodes_.pop_front();
  episodes_.push_back(episode);
  began(episode);
  return episode;
}

void Resends::note_resend(const event::Resend& resend) {
  const QpPtr qp = objects_.qp(resend.qp);
  const Duration waited = to_time(std::min<uint64_t>(resend.waited_ns, resend.header.time));
  const auto episode = episode_of(qp, time_of(resend) - waited);
  if (!episode) return;
  LossAtEnd& end = end_of(*episode, *qp);
  Watch& watch = watches_[resend.qp];
  if (std::exchange(watch.episode, episode).lock() != episode) watch = {{}, {}, watch.gap, episode};
  // rxe's count steps back with each resend.
  const uint32_t progress = (resend.sent - watch.sent.value_or(resend.sent)) & 0xffffff;
  if (progress < 0x800000) {
    end.packets += progress;
    watch.sent = resend.sent;
  }
  end.overtaken |= resend.overtaken != 0;
  // After a timeout, TCP sends all that is open in a row.
  const bool same_timeout = watch.stall && time_of(resend) - watch.stall->last < waited / 2;
  if (resend.waited_ns == 0 || same_timeout) {
    ++end.quick_resends;
  } else {
    note_timeout(resend, qp, *episode);
  }
}

void Resends::note_timeout(const event::Resend& resend, const QpPtr& qp, LossEpisode& episode) {
  const Time now = time_of(resend);
  LossAtEnd& end = end_of(episode, *qp);
  std::shared_ptr<Stall>& stall = watches_[resend.qp].stall;
  if (!stall || stall->position != resend.position || stall->life != qp->life) {
    const Time sent = now - to_time(std::min<uint64_t>(resend.waited_ns, resend.header.time));
    stall = std::make_shared<Stall>(Stall{qp, qp->life, sent, sent, resend.position, 0,
                                          resend.payload, resend.opcode == kernel::kRead});
  }
  episode.stalled += now - std::clamp(episode.stalled_until, stall->last, now);
  episode.stalled_until = stall->last = now;
  const bool was_stuck = stall->is_stuck();
  ++stall->timeouts;
  ++end.timeouts;
  // A packet sent after the lost one has arrived, and yet the resend has failed again.
  const QpPtr peer = Objects::peer_of(*qp);
  const auto at_peer = peer ? watches_.find(peer->address) : watches_.end();
  stall->overtaken |= resend.overtaken != 0 || episode.answered_after > stall->begin ||
                      (at_peer != watches_.end() && at_peer->second.gap >= stall->begin - 100ms);
  if (now - stall->begin < 30s) inspect_route(*qp, episode);
  if (!end.longest || stall->timeouts > end.longest->timeouts) end.longest = stall;
  if (!stall->is_stuck()) return;
  end.stuck_timeouts += was_stuck ? 1 : stall->timeouts;
  end.smallest_stuck = std::min(end.smallest_stuck, stall->payload);
}

// Whether the other QPs get through tells a hole for large packets from one for all.
void Resends::inspect_route(const Qp& stalled, LossEpisode& episode) {
  constexpr size_t kMaxInspected = 64;
  if (feed_.now() - episode.inspected < 900ms) return;
  episode.inspected = feed_.now();
  if (!watchdog_.is_heard(Lookup::Kind::qps)) return;
  Lookup lookup{Lookup::Kind::qps, RT_AT_SAMPLE};
  for (const auto& [address, qp] : objects_.qps()) {
    if (qp->owner.pid != 0 || addresses_of(*qp) != addresses_of(stalled)) continue;
    // A control channel has keep-alives.
    if (lookup.qps.size() < kMaxInspected || (qp->channel && qp->channel->number == 0))
      lookup.qps.push_back(address);
  }
  watchdog_.request(std::move(lookup));
}

void Resends::note_counts(const event::QpCounts& counts) {
  const QpPtr qp = counts.occasion == RT_AT_SAMPLE ? objects_.qp(counts.qp) : nullptr;
  const auto episode = qp ? open_.find(addresses_of(*qp)) : open_.end();
  if (episode == open_.end()) return;
  const std::optional<event::QpCounts> before = std::exchange(watches_[counts.qp].counts, counts);
  if (before && counts.send_completions > before->send_completions &&
      counts.recv_completions > before->recv_completions)
    episode->second->answered_after = std::max(episode->second->answered_after, time_of(*before));
}

}  // namespace rdmatrace
