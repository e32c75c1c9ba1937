// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands to the firmware that two runs send, take or answer differently.
#pragma once

#include "analyzers/model/model.h"

namespace rdmatrace {

struct CommandChange {
  enum class Change { failing, slower, came, went, faster, mended };
  struct Tally {
    uint64_t calls = 0;
    uint64_t failures = 0;
    Duration median{};
  };

  std::string command;
  Change change;
  Tally good;
  Tally bad;

  std::string_view change_name() const {
    constexpr std::array kNames{"failing", "slower", "came", "went", "faster", "mended"};
    return kNames.at(static_cast<size_t>(change));
  }
};

class CommandTimes {
 public:
  explicit CommandTimes(Model& model);
  CommandTimes(const CommandTimes&) = delete;
  CommandTimes& operator=(const CommandTimes&) = delete;

  // This one is the good one. The worst change comes first. Empty unless both have commands.
  std::vector<CommandChange> against(const CommandTimes& bad) const;

 private:
  struct Sent {
    uint64_t calls = 0;
    uint64_t failures = 0;
    std::vector<Duration> times;
  };

  CommandChange::Tally tally_of(uint32_t command) const;

  std::map<uint32_t, Sent> by_command_;
};

}  // namespace rdmatrace
