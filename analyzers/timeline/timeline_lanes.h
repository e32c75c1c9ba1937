// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <tuple>

#include "analyzers/model/feed.h"
#include "analyzers/timeline/timeline.h"

namespace rdmatrace {

// Decides where on the timeline a thing is drawn. A channel keeps its lane through resets;
// other QPs take turns in the lanes of their owner.
class TimelineLanes {
 public:
  uint32_t of_group(Lane::Role role, const std::string& group);
  uint32_t of_queue(const Channel& channel);
  uint32_t of_qp(const QpPtr& qp);
  // Its lane is free for QPs that are born later.
  void release(const QpPtr& qp, Time now);

  const std::vector<Lane>& all() const { return lanes_; }

 private:
  uint32_t find_or_add(const Lane& lane, size_t turn);
  uint32_t take_target_lane(const Qp& qp);
  uint32_t take_owner_lane(const Qp& qp);

  std::vector<Lane> lanes_;
  std::vector<Time> busy_until_;  // by lane
  std::map<std::tuple<Lane::Role, std::string, int64_t, size_t>, uint32_t> numbers_;
  std::map<std::weak_ptr<Qp>, uint32_t, std::owner_less<>> by_qp_;
  size_t qps_after_sweep_ = 0;
};

}  // namespace rdmatrace
