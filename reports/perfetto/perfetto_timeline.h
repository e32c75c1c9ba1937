// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The tracks that one trace gets in Perfetto.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "analyzers/model/model.h"
#include "analyzers/report.h"
#include "reports/dump/event_printer.h"
#include "reports/perfetto/perfetto_writer.h"

namespace rdmatrace {

// A track must be named before its first event, but a QP learns its queue later, and a thread's
// name is seen only now and then. So the names come from a first reading of the trace.
class TrackNames {
 public:
  explicit TrackNames(Model& model);
  TrackNames(const TrackNames&) = delete;
  TrackNames& operator=(const TrackNames&) = delete;

  std::string thread(uint32_t tid) const;
  std::string qp(const Qp& qp) const;

 private:
  const Model& model_;
  std::map<uint32_t, std::string> tasks_;
  std::map<std::pair<Address, Time>, std::string> dead_qps_;
};

class PerfettoTimeline {
 public:
  // `shift` is added to each time.
  PerfettoTimeline(PerfettoWriter& writer, const std::string& name, const TrackNames& names,
                   Duration shift);

  void push(Event event);
  // After the last event. `trace` is this one's index in the report.
  void add_report(const Report& report, size_t trace);

 private:
  using Track = PerfettoWriter::Track;
  enum class Group { findings = 1, tests, operations, log, losses, counters, threads, qps };
  struct Thread {
    Track track = 0;
    size_t depth = 0;
  };
  struct QpTrack {
    Track track = 0;
    std::optional<uint32_t> state;
  };
  struct Counter {
    Track track = 0;
    std::optional<int64_t> value;
  };

  Time now() const { return model_.feed.now() + shift_; }
  Track group(Group which);
  Thread& thread(uint64_t context);
  void abandon_calls(Thread& on, Time time);
  void end_qps(Time time);
  Track show_state(const Qp& qp);
  // The event's name, and its fields as `dump --json` has them.
  std::pair<std::string, nlohmann::ordered_json> describe(Event event) const;
  void enter(const Call& call);
  void leave(const Call& call, const nlohmann::ordered_json& arguments);
  void mark(Event event);
  void count(const std::string& name, int64_t value);
  void add_finding(const Finding& finding);
  void add_operation(const Operation& operation);

  PerfettoWriter& writer_;
  const TrackNames& names_;
  Duration shift_;
  Track machine_;
  Time before_{};  // of the event before the present one
  Model model_;
  event::FirmwareAnswer answer_{};  // the last one
  EventPrinter printer_{true, "", {}};
  std::map<Group, Track> groups_;
  std::map<uint64_t, Thread> threads_;
  std::map<std::pair<Address, Time>, QpTrack> qps_;
  std::map<std::string, Counter> counters_;
  std::map<std::string, std::vector<std::pair<Track, Time>>> lanes_;  // and when each is free
};

}  // namespace rdmatrace
