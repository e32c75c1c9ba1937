// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <future>

#include "loader/output/trace_file.h"
#include "traces/events/subset.h"

namespace rdmatrace {

struct SizeLimit {
  uint64_t bytes = 0;
  // Makes the chunks that stand for the old part of a trace. Called on a thread of its own.
  std::function<std::string(const OldPart&)> thin;
};

// Keeps a trace file within a size. When it is nearly full, a successor is written beside it, from
// the thinned old part and the newest half, and is renamed over it. Until then the file goes on
// taking chunks, so that its name holds a whole trace at every moment.
class FlightFile {
 public:
  FlightFile(TraceFile& file, SizeLimit limit) : file_(file), limit_(std::move(limit)) {}
  FlightFile(const FlightFile&) = delete;
  FlightFile& operator=(const FlightFile&) = delete;
  ~FlightFile();

  // Waits only if the file is full before its successor is ready.
  void append(std::span<const char> chunks);

 private:
  void start_successor(uint64_t incoming);
  void switch_to_successor();

  TraceFile& file_;
  SizeLimit limit_;
  std::deque<uint64_t> boundaries_;  // some of the offsets at which chunks start
  uint64_t copied_until_ = 0;
  std::future<TraceFile> successor_;
};

}  // namespace rdmatrace
