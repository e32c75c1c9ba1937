// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How findings name things, so that all of them do it alike.
#pragma once

#include <string>

#include "analyzers/findings/finding.h"
#include "analyzers/model/model.h"
#include "traces/events/names.h"

namespace rdmatrace {

// "12.345 s into the recording"
std::string when_text(const Model& model, Time time);

// "ib_isert (iSER target)", "ib_write_bw (pid 812)"
std::string owner_text(const Owner& owner);
// "SESSION queue 3", "target queue 3"
std::string channel_text(const Channel& channel);
// "QP 17 on DEVICE (SESSION queue 3)"
std::string qp_text(const Qp& qp);
std::string endpoint_text(const Endpoint& endpoint);
// "reset of SESSION", for any operation
std::string operation_text(const Operation& operation);

// "fewer queues (FLAG)", or just the advice if there is no flag
std::string with_flag(std::string_view advice, std::string_view flag);
// "a, b and c"
std::string list_text(std::span<const std::string_view> names);

// device, qp_num, owner, pid, and the session and channel if there is one
void add_qp_facts(Value& facts, const Qp& qp);
// What was last known to be outstanding on a QP; empty if nothing is known.
std::string outstanding_text(const QpLife& life);
Value outstanding_facts(const QpLife& life);
bool nothing_outstanding(const QpLife& life);
// The first function of a stack that is not merely a way to sleep.
std::string sleeping_place(const Stack& stack);
void show_stack(Finding& finding, const Model& model, const std::string& heading,
                const Stack& stack);
void show_key_steps(Finding& finding, const Model& model, const std::vector<event::KeyStep>& steps);
// "/dev/dm-0 (suspended)"
std::string backing_text(const std::vector<BackingDevice>& devices);
// Explains a target's wait for a channel's commands, which lasted for the finding's time. True if a
// backing device held them.
bool explain_wait_for_commands(Finding& finding, const Model& model, const std::string& service,
                               std::string_view how_long);

// Lists the QP's flushes under the finding.
void add_flushes(Finding& finding, const Qp& qp, const QpLife& life);

}  // namespace rdmatrace
