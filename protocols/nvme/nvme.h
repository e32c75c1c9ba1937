// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NVMe over RDMA, host and target.
#pragma once

#include "analyzers/model/protocol.h"

namespace rdmatrace::nvme {

const Protocol& protocol();

// wordings.cpp
WordingTable wordings();

// controllers.cpp
void follow(Model& model);
bool describe_operation(const Model& model, const Call& root, Operation& operation);

// codes.cpp
std::string command_text(uint32_t qid, uint32_t opcode, std::optional<uint32_t> fabrics_type);
std::string status_text(int status);
std::optional<uint32_t> read_reject(std::span<const uint8_t> data);
LoginReject explain_reject(uint32_t status);
bool is_refusal_by_policy(int result);
bool forbids_retry(int result);

// episodes.cpp
std::string logged_command(const Episode& episode, const Message& line);
std::optional<LoggedTeardown> read_teardown(const Episode& episode);

// logins.cpp
bool explain_logged_login(Finding& finding, const Episode& episode, int status);

// keep_alive.cpp
bool explain_silence(Finding& finding, const Silence& silence);

enum State : uint32_t { kNew, kLive, kResetting, kConnecting, kDeleting };

constexpr uint32_t kFabricsOpcode = 0x7f;

}  // namespace rdmatrace::nvme
