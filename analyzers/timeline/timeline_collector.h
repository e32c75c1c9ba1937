// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <set>

#include "analyzers/model/model.h"
#include "analyzers/timeline/network_tracks.h"
#include "analyzers/timeline/timeline_lanes.h"

namespace rdmatrace {

// Listens to a model from before its first event, and notes what is worth drawing.
class TimelineCollector {
 public:
  explicit TimelineCollector(Model& model);
  TimelineCollector(const TimelineCollector&) = delete;
  TimelineCollector& operator=(const TimelineCollector&) = delete;

  // After the last event, once: what is still open then lasts to the end.
  Timeline finish();

 private:
  void follow_lives();
  void follow_errors();
  void follow_mrs();
  void follow_recording();

  void add_call(const Call& call, bool returned);
  void add_command(const Firmware::Answer& answer);
  void add_operation(const Operation& operation);
  void end_life(const QpPtr& qp, Time end);
  void end_state(uint64_t session, Time end);
  void end_all_lives(Time end);
  void mark(const QpPtr& qp, const std::string& text, const std::string& note = "");
  void add_gap(uint64_t since_ns, const SpanLabel& label);
  Time gap_start(uint64_t since_ns) const;
  void count_mrs(const Device& device, uint64_t mrs);
  std::optional<uint32_t> lane_of(const Call& call);
  std::optional<uint32_t> lane_of(const Operation& operation);

  Model& model_;
  Timeline timeline_;
  TimelineLanes lanes_;
  NetworkTracks tracks_{model_};
  // The model forgets its QPs at a cut without saying which they were.
  std::set<QpPtr> qps_;
  std::map<uint64_t, std::pair<Time, Sessions::State>>
      states_;  // and since when, by the session's serial
  bool mrs_left_out_ = false;
  std::map<const Device*, uint32_t> limits_;  // where ib_alloc_mr has seen a newer one
};

}  // namespace rdmatrace
