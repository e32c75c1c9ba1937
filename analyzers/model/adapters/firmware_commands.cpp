// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/adapters/firmware_commands.h"

#include <algorithm>
#include <unordered_map>

#include "base/strings.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

struct KnownCommand {
  std::string_view name;
  bool of_rdma;
};

const KnownCommand* find_command(uint32_t command) {
  static const auto commands = [] {
    std::unordered_map<uint32_t, KnownCommand> all;
    for (const Driver* driver : all_drivers()) {
      if (driver->firmware == nullptr) continue;
      for (const bool of_rdma : {true, false}) {
        const auto words =
            split(of_rdma ? driver->firmware->of_rdma : driver->firmware->others, "= ");
        for (size_t i = 0; i + 1 < words.size(); i += 2) {
          const uint32_t opcode = parse_number<uint32_t>(words[i], 16).value_or(0);
          all[command_of(*driver, opcode)] = {words[i + 1], of_rdma};
        }
      }
    }
    return all;
  }();
  const auto found = commands.find(command);
  return found == commands.end() ? nullptr : &found->second;
}

const FirmwareTable& table_of(uint32_t command) {
  static constexpr FirmwareTable kNone{};
  const Driver* driver = driver_of_command(command);
  return driver == nullptr || driver->firmware == nullptr ? kNone : *driver->firmware;
}

}  // namespace

std::string command_name(uint32_t command) {
  const KnownCommand* known = find_command(command);
  return known != nullptr ? std::string(known->name) : "command " + hex(command & 0xffff);
}

bool concerns_rdma(uint32_t command) {
  const KnownCommand* known = find_command(command);
  return known != nullptr && known->of_rdma;
}

bool modifies_a_qp(uint32_t command) {
  const std::vector<std::string_view> names = split(table_of(command).modifies, " ");
  return std::find(names.begin(), names.end(), command_name(command)) != names.end();
}

const FirmwareTable::Status* FailedCommand::known_status() const {
  for (const FirmwareTable::Status& known : table_of(command).statuses) {
    if (known.code == status) return &known;
  }
  return nullptr;
}

bool FailedCommand::is_routine() const {
  const auto routine = table_of(command).is_routine;
  return outcome == Outcome::refused && routine != nullptr && routine(status, syndrome);
}

FailedCommand::Outcome outcome_of(uint32_t command, const event::FirmwareAnswer& answer) {
  using Outcome = FailedCommand::Outcome;
  if (answer.status != 0 || answer.syndrome != 0) return Outcome::refused;
  if (answer.result == table_of(command).result_when_down) return Outcome::adapter_down;
  const bool waited = answer.result == kernel::kEtimedout || answer.result == kernel::kEcanceled ||
                      answer.result == kernel::kEbusy;
  return waited ? Outcome::unanswered : Outcome::undelivered;
}

}  // namespace rdmatrace
