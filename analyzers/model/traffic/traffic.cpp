// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/traffic/traffic.h"

#include <algorithm>
#include <utility>

#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

// The median of the busier one stands for both.
void join_points(Traffic::Point& first, const Traffic::Point& second) {
  first.time = second.time;
  for (size_t stage = 0; stage < RT_STAGES; ++stage) {
    std::optional<LatencyFigures>& own = first.stages[stage];
    const std::optional<LatencyFigures>& other = second.stages[stage];
    if (!own || !other) {
      own = own ? own : other;
      continue;
    }
    *own = {own->requests + other->requests,
            own->requests >= other->requests ? own->median : other->median,
            std::max(own->p99, other->p99), std::max(own->max, other->max)};
  }
}

// How much of a command one stage can have taken, at either end.
struct Share {
  std::optional<Duration> least;
  std::optional<Duration> most;

  void add_end(const std::deque<Traffic::Extremes>& rounds, const TimedRequest& command) {
    if (rounds.empty()) return;
    std::optional<Duration> fastest;
    Duration overlap{};
    most = most.value_or(Duration());
    for (const auto& [ended, round_fastest, slowest] : rounds) {
      if (ended < command.begin) continue;
      fastest = std::min(fastest.value_or(round_fastest), round_fastest);
      overlap = std::max(
          overlap, std::min(slowest.end(), command.end()) - std::max(slowest.begin, command.begin));
      most = std::max(*most, slowest.took);
    }
    least = std::max({least.value_or(Duration()), fastest.value_or(Duration()), overlap});
  }
};

}  // namespace

bool sends_time_the_wire(const Qp& qp) {
  const Protocol* protocol = qp.owner.pid == 0 ? protocol_of_module(qp.owner.name) : nullptr;
  return qp.type == kernel::kRc && !qp.device->is_iwarp() &&
         (protocol == nullptr || !protocol->polls_sends_late ||
          qp.owner.name != protocol->consumers.front().module);
}

Traffic::Traffic(Feed& feed, const Objects& objects) : feed_(feed), objects_(objects) {
  feed.on<event::Latency>([this](const event::Latency& e) {
    Flow* flow = flow_of(e.qp, e.stage);
    if (flow != nullptr && (e.stage != RT_STAGE_WIRE || sends_time_the_wire(*objects_.qp(e.qp))))
      flow->add_latency(to_time(e.about_ns), e.requests);
  });
  feed.on<event::Traffic>([this](const event::Traffic& e) {
    const TimedRequest slowest{to_time(e.slowest_at_ns), to_time(e.slowest_ns), e.slowest_length};
    if (Flow* flow = flow_of(e.qp, e.stage))
      flow->add({e.requests, e.bytes, e.open, to_time(e.oldest_at_ns), slowest, {}});
  });
  feed.on<event::Round>([this](const event::Round&) { end_round(); });
}

Flow* Traffic::flow_of(Address qp, uint32_t stage) {
  constexpr size_t kMaxInRound = 16384;
  const QpPtr known = objects_.qp(qp);
  if (!known || stage >= RT_STAGES || serves_its_device(*known) ||
      (current_.size() == kMaxInRound && !current_.contains(known)))
    return nullptr;
  return &current_[known][stage];
}

Traffic::Key Traffic::key_of(const Qp& qp) {
  const ChannelPtr& channel = qp.channel;
  if (channel && channel->session) return {channel->session->name, channel->number, "", {}};
  return {qp.owner.name, channel ? channel->number : qp.qp_num, qp.device->name,
          qp.connection ? qp.connection->remote.ip : Gid{}};
}

Traffic::Queue* Traffic::queue_of(const QpPtr& qp) {
  constexpr size_t kMaxQueues = 1024;
  const Key key = key_of(*qp);
  if (!places_.contains(key)) {
    unlisted_ |= queues_.size() == kMaxQueues;
    if (unlisted_) return nullptr;
    places_[key] = queues_.size();
    queues_.push_back({qp});
  }
  Queue& queue = queues_[places_[key]];
  if (qp->born >= queue.qp->born) queue.qp = qp;
  return &queue;
}

void Traffic::end_round() {
  constexpr size_t kRoundsRemembered = 128;
  // By their making, and not by where they lie in memory.
  std::vector<const Round::value_type*> ordered;
  for (const auto& one : current_) ordered.push_back(&one);
  std::sort(ordered.begin(), ordered.end(), [](const auto* a, const auto* b) {
    return a->first->life->serial < b->first->life->serial;
  });
  for (const auto* one : ordered) {
    Queue* queue = queue_of(one->first);
    if (queue == nullptr) continue;
    add_point(*queue, one->second);
    for (size_t stage = 0; stage < RT_STAGES; ++stage) {
      const Flow& flow = one->second[stage];
      queue->total[stage].add(flow);
      std::deque<Extremes>& lately = queue->lately[stage];
      if (!flow.latencies.empty())
        lately.push_back({feed_.now(), flow.latencies.begin()->first, flow.slowest});
      if (lately.size() > kRoundsRemembered) lately.pop_front();
    }
  }
  for (const auto* one : ordered) note_slowest(one->first, one->second);
  last_ = std::exchange(current_, {});
  const Time begin = std::exchange(round_ended_, feed_.now());
  last_length_ = rounds_++ == 0 ? Duration() : round_ended_ - begin;
}

// Past a limit the times grow coarser, and evenly so.
void Traffic::add_point(Queue& queue, const Flows& flows) {
  constexpr int64_t kMaxPoints = 256;
  std::vector<Point>& points = queue.points;
  points.push_back({feed_.now(), figures_of(flows)});
  if (std::ssize(points) <= kMaxPoints) return;
  const Time first = points.front().time;
  const Duration step = (points.back().time - first) / (kMaxPoints / 2) + Duration(1);
  std::vector<Point> joined;
  for (const Point& point : points) {
    if (!joined.empty() && (joined.back().time - first) / step == (point.time - first) / step) {
      join_points(joined.back(), point);
    } else {
      joined.push_back(point);
    }
  }
  points = std::move(joined);
}

// Which send or backing request was the command's own is not known, only the bounds on all of them.
Delay Traffic::place_command(const QpPtr& qp, const TimedRequest& command) const {
  Share wire;
  Share backing;
  for (const QpPtr& end : {qp, qp->life->peer.lock()}) {
    const auto place = end ? places_.find(key_of(*end)) : places_.end();
    if (place == places_.end()) continue;
    wire.add_end(queues_[place->second].lately[RT_STAGE_WIRE], command);
    backing.add_end(queues_[place->second].lately[RT_STAGE_BACKING], command);
  }
  const Delay delay = locate_delay(command.took, wire.least, backing.least);
  return delay == locate_delay(command.took, wire.most, backing.most) ? delay : Delay::unknown;
}

void Traffic::note_slowest(const QpPtr& qp, const Flows& flows) {
  constexpr size_t kSlowestKept = 5;
  const rt_stage stage = main_stage(flows);
  const QpPtr peer = qp->life->peer.lock();
  // Its host's command has the same wait in it.
  const bool told_by_host = peer && peer->channel && !peer->channel->target;
  if (flows[stage].latencies.empty() || told_by_host) return;
  Slow slow{qp, flows[stage].slowest, stage};
  if (slowest_.size() == kSlowestKept && slow.request.took <= slowest_.back().request.took) return;
  if (stage == RT_STAGE_COMMAND) slow.delay = place_command(qp, slow.request);
  const auto place = std::find_if(slowest_.begin(), slowest_.end(), [&](const Slow& other) {
    return other.request.took < slow.request.took;
  });
  slowest_.insert(place, std::move(slow));
  if (slowest_.size() > kSlowestKept) slowest_.pop_back();
}

}  // namespace rdmatrace
