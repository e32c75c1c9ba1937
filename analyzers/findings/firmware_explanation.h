// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How findings tell of an adapter's firmware.
#pragma once

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"

namespace rdmatrace {

// "DEVICE (fw 12.28.2006)"
std::string adapter_text(const Model& model, const std::string& adapter);

// States the cause, the facts and the advice.
void blame_command(Finding& finding, const Model& model, const FailedCommand& failure,
                   bool certain = true);

// Nothing unless the line tells of a failed command.
std::optional<FailedCommand> logged_command(const Model& model, const LogLine& line);
// The last refusal of one of RDMA's commands that was logged just before; it is quoted.
std::optional<FailedCommand> refusal_logged_before(Finding& finding, const Model& model, Time time);

// Lists the commands' times under the finding, the costliest first.
void show_commands(Finding& finding, const Model& model, const std::string& adapter,
                   const CommandCosts& commands);
// False unless one sort of command took most of that time.
bool blame_slow_command(Finding& finding, const CommandCosts& commands, Duration time);

}  // namespace rdmatrace
