// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/command_changes.h"

#include <algorithm>

namespace rdmatrace {
namespace {

using CommandTally = CommandChange::Tally;

// Twice as long, and enough of them to matter.
bool takes_much_longer(const CommandTally& one, const CommandTally& other) {
  return one.median / 2 >= other.median &&
         (one.median - other.median) >= Duration(std::chrono::milliseconds(100)) /
                                            std::max<int64_t>(static_cast<int64_t>(one.calls), 1);
}

std::optional<CommandChange::Change> change_between(const CommandTally& good,
                                                    const CommandTally& bad) {
  using Change = CommandChange::Change;
  if (bad.failures != 0 && good.failures == 0) return Change::failing;
  if (good.calls == 0) return Change::came;
  if (bad.calls == 0) return Change::went;
  if (takes_much_longer(bad, good)) return Change::slower;
  if (good.failures != 0 && bad.failures == 0) return Change::mended;
  return takes_much_longer(good, bad) ? std::optional(Change::faster) : std::nullopt;
}

}  // namespace

// Outside a traced call only the slow ones are recorded, which would distort the times.
CommandTimes::CommandTimes(Model& model) {
  model.firmware.answered.listen([this](const Firmware::Answer& answer) {
    constexpr size_t kMaxTimes = 4096;
    constexpr size_t kMaxCommands = 1024;
    if ((answer.call.parent == nullptr && !answer.failure) ||
        (by_command_.size() == kMaxCommands && !by_command_.contains(answer.command)))
      return;
    Sent& sent = by_command_[answer.command];
    ++sent.calls;
    sent.failures += answer.failure ? 1 : 0;
    if (sent.times.size() < kMaxTimes) sent.times.push_back(answer.time);
  });
}

CommandChange::Tally CommandTimes::tally_of(uint32_t command) const {
  const auto found = by_command_.find(command);
  if (found == by_command_.end()) return {};
  std::vector<Duration> times = found->second.times;
  std::sort(times.begin(), times.end());
  return {found->second.calls, found->second.failures, times[times.size() / 2]};
}

std::vector<CommandChange> CommandTimes::against(const CommandTimes& bad) const {
  std::vector<CommandChange> changes;
  if (by_command_.empty() || bad.by_command_.empty()) return changes;
  std::set<uint32_t> commands;
  for (const CommandTimes* run : {this, &bad}) {
    for (const auto& [command, sent] : run->by_command_) commands.insert(command);
  }
  for (const uint32_t command : commands) {
    const CommandTally before = tally_of(command);
    const CommandTally after = bad.tally_of(command);
    if (const auto change = change_between(before, after))
      changes.push_back({command_name(command), *change, before, after});
  }
  std::stable_sort(
      changes.begin(), changes.end(),
      [](const CommandChange& a, const CommandChange& b) { return a.change < b.change; });
  return changes;
}

}  // namespace rdmatrace
