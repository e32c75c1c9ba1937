// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/output/flight_file.h"

#include <algorithm>

namespace rdmatrace {

FlightFile::~FlightFile() {
  if (successor_.valid()) successor_.wait();
  file_.remove_successor();
}

void FlightFile::append(std::span<const char> chunks) {
  const auto ready = [&] {
    return successor_.wait_for(Duration::zero()) == std::future_status::ready;
  };
  const auto exceeds = [&](uint64_t size) { return file_.size() + chunks.size() > size; };
  if (successor_.valid() && (ready() || exceeds(limit_.bytes))) switch_to_successor();
  if (!successor_.valid() && exceeds(limit_.bytes / 8 * 7)) {
    start_successor(chunks.size());
    if (exceeds(limit_.bytes)) switch_to_successor();
  }
  if (exceeds(limit_.bytes)) {
    throw Error("a single burst of events is too large for --max-size", "raise it");
  }
  if (boundaries_.empty() || file_.size() - boundaries_.back() >= limit_.bytes / 64) {
    boundaries_.push_back(file_.size());
  }
  file_.append(chunks);
}

void FlightFile::start_successor(uint64_t incoming) {
  const uint64_t end = copied_until_ = file_.size();
  while (!boundaries_.empty() && end + incoming - boundaries_.front() > limit_.bytes / 2) {
    boundaries_.pop_front();
  }
  const uint64_t from = boundaries_.empty() ? end : boundaries_.front();
  successor_ = std::async(std::launch::async, [this, from, end] {
    // The thinned part passes through memory.
    constexpr uint64_t kMaxRoom = 16 << 20;
    const std::string thinned =
        limit_.thin({[&](const EventSink& sink) { file_.replay(from, sink); },
                     [&](const EventSink& sink) { file_.replay(end, sink); },
                     std::min(limit_.bytes / 4, kMaxRoom)});
    TraceFile successor = file_.make_successor();
    successor.append(thinned);
    successor.append_from(file_, from, end);
    successor.sync();
    return successor;
  });
}

void FlightFile::switch_to_successor() {
  TraceFile successor = successor_.get();
  successor.append_from(file_, copied_until_, file_.size());
  for (uint64_t& boundary : boundaries_) boundary = successor.size() - (file_.size() - boundary);
  file_.replace_with(std::move(successor));
}

}  // namespace rdmatrace
