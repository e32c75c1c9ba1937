// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

#include "base/error.h"
#include "base/files.h"
#include "traces/events/event.h"

namespace rdmatrace {

class DiskFull : public Error {
 public:
  using Error::Error;
};

// Stdout ("-"), a pipe or a device.
bool is_stream(const std::string& path);
// Throws if a trace cannot be made at `path`. Changes nothing.
void check_output_path(const std::string& path);
// If `path` is a pipe, waits until it has a reader and room. Keep the result while it is in use.
Fd wait_for_reader(const std::string& path);

// A trace on its way to a file or a stream. It takes whole chunks, and numbers them itself.
class TraceFile {
 public:
  // An earlier file is kept as PATH.old.
  explicit TraceFile(const std::string& path);

  void append(std::span<const char> chunks);
  void sync() const;
  // Uses the room that was set aside to say why nothing follows.
  void end_on_full_disk(Time time);
  uint64_t size() const { return size_; }

  // The rest is for regular files. Reading is safe while another thread appends.
  void replay(uint64_t end, const EventSink& sink) const;
  void append_from(const TraceFile& other, uint64_t begin, uint64_t end);
  // An empty trace beside this one, which can take its place in one step.
  TraceFile make_successor() const;
  void replace_with(TraceFile successor);
  void remove_successor() const;

 private:
  TraceFile(std::string path, Fd fd);
  void write(std::span<const char> bytes);
  std::string successor_path() const { return path_ + ".rewriting"; }

  std::string path_;
  Fd fd_;
  uint64_t size_ = 0;
  uint64_t reserved_ = 0;
  uint64_t sequence_ = 0;
};

}  // namespace rdmatrace
