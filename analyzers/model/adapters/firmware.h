// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <memory>

#include "analyzers/model/adapters/firmware_commands.h"
#include "analyzers/model/objects.h"
#include "analyzers/model/signal.h"

namespace rdmatrace {

// Follows the commands to the adapters, and tells the calls around a failed one of it.
class Firmware {
 public:
  struct Answer {
    const Call& call;
    uint32_t command;
    Duration time;
    Duration waited;                         // until the adapter had it; 0 if unknown
    std::shared_ptr<FailedCommand> failure;  // null if it worked
  };

  Firmware(Feed& feed, Objects& objects);

  // For the call of a command. Null if no device, or more than one, is that adapter's.
  DevicePtr device_of(const Call& command) const;
  std::string adapter_of(const Call& command) const;
  // The recorder's own thread that reads counters. What befalls it is no finding.
  bool is_reader(uint32_t thread) const;

  Signal<Answer> answered;

 private:
  void note_entry(const event::FirmwareCommand& entry);
  void note_answer(const event::FirmwareAnswer& answer);

  Feed& feed_;
  Objects& objects_;
  std::deque<std::pair<uint32_t, Time>> readers_;
  std::map<std::string, uint32_t> samplers_;  // readers that stay
};

}  // namespace rdmatrace
