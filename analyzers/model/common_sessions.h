// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// For the protocols that send the common events of bpf/protocols/sessions.h.
#pragma once

#include "analyzers/model/model.h"

namespace rdmatrace {

void follow_common_sessions(Model& model);

// Fits Protocol::describe_operation, for roots whose entry is a session_call or has no session.
bool describe_common_operation(const Model& model, const Call& root, Operation& operation);

// "READ(10)"; the number if it is a rare one.
std::string scsi_command_name(uint32_t opcode);

}  // namespace rdmatrace
