// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>

#include "analyzers/model/objects.h"
#include "analyzers/model/traffic/flow.h"

namespace rdmatrace {

// The requests of each queue: in the last round, in all, and over time.
class Traffic {
 public:
  struct Point {
    Time time;
    StageFigures stages;
  };
  // Of one stage's requests that ended in one round.
  struct Extremes {
    Time round_ended;
    Duration fastest;
    TimedRequest slowest;
  };
  // It outlasts its QPs, as a session's channel does.
  struct Queue {
    QpPtr qp;  // the latest
    Flows total;
    std::vector<Point> points;
    std::array<std::deque<Extremes>, RT_STAGES> lately;
  };
  struct Slow {
    QpPtr qp;
    TimedRequest request;
    rt_stage stage;
    Delay delay = Delay::unknown;
  };
  using Round = std::map<QpPtr, Flows>;

  Traffic(Feed& feed, const Objects& objects);

  // In the order of their first request.
  const std::deque<Queue>& queues() const { return queues_; }
  bool has_unlisted_queues() const { return unlisted_; }
  // The slowest first; one at most for each queue and round.
  const std::vector<Slow>& slowest() const { return slowest_; }

  uint64_t rounds() const { return rounds_; }
  const Round& last_round() const { return last_; }
  Duration last_round_length() const { return last_length_; }

 private:
  // The session or service, the channel or QP number, and where its two ends are.
  using Key = std::tuple<std::string, uint32_t, std::string, Gid>;

  static Key key_of(const Qp& qp);
  Flow* flow_of(Address qp, uint32_t stage);
  Queue* queue_of(const QpPtr& qp);
  void end_round();
  void add_point(Queue& queue, const Flows& flows);
  Delay place_command(const QpPtr& qp, const TimedRequest& command) const;
  void note_slowest(const QpPtr& qp, const Flows& flows);

  Feed& feed_;
  const Objects& objects_;
  Round current_;
  Round last_;
  uint64_t rounds_ = 0;
  Time round_ended_{};
  Duration last_length_{};
  std::deque<Queue> queues_;
  std::map<Key, size_t> places_;
  bool unlisted_ = false;
  std::vector<Slow> slowest_;
};

// An iWARP device completes a send before the peer has it, and some protocols poll theirs late.
bool sends_time_the_wire(const Qp& qp);

}  // namespace rdmatrace
