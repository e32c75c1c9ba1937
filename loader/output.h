// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "loader/files.h"
#include "loader/worker.h"
#include "traces/writer.h"

namespace rdmatrace {

// Throws if a trace cannot be made at `path`. Changes nothing.
void check_output_path(const std::string& path);

// The trace file, or stdout for "-". Compressing, writing and syncing happen on another thread.
class Output {
 public:
  explicit Output(std::string path);

  // Passes on to `written` exactly the events that go into the file. If the disk falls too far
  // behind, events are dropped and a loss event takes their place.
  void write(Event event, const EventSink& written);
  // Closes a chunk when one is due. Throws if an earlier write has failed.
  void pump();
  // Waits until all is on the disk, or throws.
  void flush();
  bool is_stuck() const { return stuck_; }

 private:
  void hand_over();
  void write_bytes(std::span<const char> bytes);
  void sync();

  std::string path_;
  Fd fd_;
  std::optional<TraceWriter> writer_;
  EventBuffer batch_;
  bool urgent_ = false;
  bool stuck_ = false;
  Time handed_over_{};
  std::atomic<size_t> queued_bytes_ = 0;
  uint64_t dropped_ = 0;
  Time dropped_since_{};
  Worker worker_;
};

}  // namespace rdmatrace
