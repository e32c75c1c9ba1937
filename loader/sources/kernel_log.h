// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string_view>

#include "base/files.h"
#include "loader/recording_profile.h"
#include "traces/events/event.h"

namespace rdmatrace {

// One record of /dev/kmsg as a log event, without its time.
std::optional<OwnedEvent> parse_kmsg_record(const RecordingProfiles& profiles,
                                            std::string_view record);

// The kernel log from now on, on the clock of the other events.
class KernelLog {
 public:
  explicit KernelLog(const RecordingProfiles& profiles);

  int fd() const { return kmsg_.get(); }
  void drain(const EventSink& sink);
  // Measures the log's clock against ours again; the two drift apart.
  OwnedEvent compare_clocks();

 private:
  const RecordingProfiles& profiles_;
  Fd kmsg_;
  Duration offset_{};
  std::optional<uint64_t> next_sequence_;
  Time last_line_;
};

}  // namespace rdmatrace
