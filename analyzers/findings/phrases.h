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
// "nvme0 queue 3", "target queue 3"
std::string queue_text(const NvmeQueue& queue);
// "QP 17 on rxe0 (nvme0 queue 3)"
std::string qp_text(const Qp& qp);
std::string endpoint_text(const Endpoint& endpoint);
// "nvme0's reset", for any operation
std::string operation_text(const Operation& operation);

// device, qp_num, owner, pid, and the nvme controller and queue if there is one
void add_qp_facts(Value& facts, const Qp& qp);
// What was last known to be outstanding on a QP; empty if nothing is known.
std::string outstanding_text(const QpLife& life);
Value outstanding_facts(const QpLife& life);
bool nothing_outstanding(const QpLife& life);
// The first function of a stack that is not merely a way to sleep.
std::string sleeping_place(const Stack& stack);
void show_stack(Finding& finding, const std::string& heading, const Stack& stack);
void show_key_steps(Finding& finding, const Model& model, const std::vector<event::KeyStep>& steps);
// Lists the QP's flushes under the finding.
void add_flushes(Finding& finding, const Qp& qp, const QpLife& life);

}  // namespace rdmatrace
