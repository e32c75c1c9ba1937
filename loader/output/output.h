// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>

#include "base/worker.h"
#include "loader/output/flight_file.h"
#include "traces/format/writer.h"

namespace rdmatrace {

// The trace file, or stdout for "-". Compressing, writing and syncing happen on another thread.
class Output {
 public:
  explicit Output(std::string path, SizeLimit limit = {}, size_t max_queued = size_t{32} << 20);

  // Passes on to `written` exactly the events that go into the file. If the disk falls too far
  // behind, events are dropped and a loss event takes their place.
  void write(Event event, const EventSink& written);
  // Closes a chunk when one is due. Throws if an earlier write has failed.
  void pump();
  // Waits until all is on the disk, or throws.
  void flush();
  bool is_stuck() const { return stuck_; }
  // Reads a regular file back, after a flush.
  void replay(const EventSink& sink) const { file_.replay(file_.size(), sink); }

 private:
  struct Dropped {
    uint64_t count = 0;
    Time since{};
  };

  void hand_over();
  void store(const EventBuffer& batch);

  std::string path_;
  // These belong to the worker.
  TraceFile file_;
  std::optional<FlightFile> flight_;
  std::optional<TraceWriter> writer_;
  Time stored_until_{};
  bool past_header_ = false;
  bool broken_ = false;

  size_t max_queued_;
  EventBuffer batch_;
  bool urgent_ = false;
  bool stuck_ = false;
  Time handed_over_{};
  std::atomic<size_t> queued_bytes_ = 0;
  Dropped dropped_;
  std::map<Hook, Dropped> dropped_io_;
  Worker worker_;
};

}  // namespace rdmatrace
