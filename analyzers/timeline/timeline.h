// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What happened when, for drawing. Each part has a limit, past which it gets coarser and says so.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

struct Lane {
  enum class Role { recording, controller, target, owner };

  Role role = Role::owner;
  std::string group;
  std::string name;    // empty for the lane of the group itself
  int64_t queue = -1;  // the channel's number
};

// What many spans have in common.
struct SpanLabel {
  enum class Layer { life, operation, call, mark, gap };
  enum class Outcome { done, failed, open };

  Layer layer = Layer::call;
  std::string phase;
  std::string text;
  Outcome outcome = Outcome::done;
  std::string note;
  std::string driver_function;
  auto operator<=>(const SpanLabel&) const = default;
};

struct Span {
  uint32_t lane = 0;
  Time begin{};
  Time end{};
  uint32_t qp_num = 0;
  Duration in_driver{};
  uint16_t label = 0;
  bool spared = false;
};

// When it is full it drops the shorter half: the slow calls are the ones that somebody looks for.
class SpanStore {
 public:
  // 1,000 resets of 40 queues, host and target, make about 700,000.
  explicit SpanStore(size_t limit = 1'000'000) : limit_(limit) {}

  void add(Span span, const SpanLabel& label);

  const std::deque<Span>& spans() const { return spans_; }
  const std::vector<SpanLabel>& labels() const { return labels_; }
  uint64_t dropped() const { return dropped_; }
  Duration longest_dropped() const { return longest_dropped_; }

 private:
  uint16_t number_of(const SpanLabel& label);
  void drop_shorter_half();

  size_t limit_;
  std::deque<Span> spans_;
  std::vector<SpanLabel> labels_;
  std::map<SpanLabel, uint16_t> numbers_;
  size_t spared_ = 0;
  uint64_t dropped_ = 0;
  Duration longest_dropped_{};
};

// The live MRs of a device. When it is full it merges neighbours, and keeps their extremes.
class MrSeries {
 public:
  struct Sample {
    Time time{};
    uint64_t low = 0;
    uint64_t high = 0;
    uint64_t last = 0;
    uint32_t limit = 0;  // 0 if unknown
  };

  explicit MrSeries(size_t limit = 32768) : limit_(limit) {}

  void add(Time time, uint64_t mrs, uint32_t device_limit);
  const std::vector<Sample>& samples() const { return samples_; }
  // Where it came nearest to the limit.
  const Sample& peak() const { return peak_; }

  bool exact = true;

 private:
  void append(const Sample& sample);

  size_t limit_;
  Duration step_ = std::chrono::microseconds(100);
  std::vector<Sample> samples_;
  Sample peak_;
};

// When it is full it keeps the first lines and the newest.
class LogExcerpt {
 public:
  struct Line {
    Time time;
    std::string stamp;  // as a finding quotes it
    unsigned level;
    std::string text;
  };

  explicit LogExcerpt(size_t limit = 20'000) : limit_(limit) {}

  void add(Line line);
  const std::vector<Line>& first() const { return first_; }
  const std::deque<Line>& newest() const { return newest_; }
  uint64_t dropped() const { return dropped_; }

 private:
  size_t limit_;
  std::vector<Line> first_;
  std::deque<Line> newest_;
  uint64_t dropped_ = 0;
};

// When a port or an interface was down, or a counter rose.
struct Track {
  struct Stretch {
    Time begin;
    Time end;
    uint64_t rise = 0;  // 0 for an outage
  };

  std::string device;
  std::string name;
  std::vector<Stretch> stretches = {};
};

struct Timeline {
  Time start{};
  Time end{};
  std::vector<Lane> lanes;
  SpanStore spans;
  std::map<std::string, MrSeries> mrs;  // by the device's name
  std::vector<Track> tracks;
  LogExcerpt log;
};

}  // namespace rdmatrace
