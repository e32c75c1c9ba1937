// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands to an adapter's firmware, and what their numbers mean.
#pragma once

#include <string>

#include "analyzers/model/driver.h"

namespace rdmatrace {

// A command is known by the driver's id and its opcode, as in a trace.
constexpr uint32_t command_of(const Driver& driver, uint32_t opcode) {
  return driver.id << 16 | (opcode & 0xffff);
}
inline const Driver* driver_of_command(uint32_t command) { return driver_with_id(command >> 16); }

// "2RST_QP", or "command 0x15" if it has no name that we know.
std::string command_name(uint32_t command);
// It acts on a QP, a CQ, a key or the like.
bool concerns_rdma(uint32_t command);
bool modifies_a_qp(uint32_t command);

struct FailedCommand {
  enum class Outcome { refused, unanswered, adapter_down, undelivered };

  uint32_t command = 0;
  Outcome outcome = Outcome::refused;
  int result = 0;
  uint32_t status = 0;
  uint32_t syndrome = 0;
  std::string adapter = {};  // the device's name, or else its PCI address
  Time begin{};
  Time end{};
  bool by_process = false;
  // These are known only once the calls around it have returned.
  bool failed_a_call = false;
  bool told = false;  // it is the cause in a more specific finding

  // Null if the driver has no name for it.
  const FirmwareTable::Status* known_status() const;
  bool is_routine() const;
};

FailedCommand::Outcome outcome_of(uint32_t command, const event::FirmwareAnswer& answer);

}  // namespace rdmatrace
