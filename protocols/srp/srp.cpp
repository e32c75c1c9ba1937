// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/srp/srp.h"

#include "analyzers/model/common_sessions.h"
#include "base/text.h"

namespace rdmatrace::srp {
namespace {

// SCSI's error handler has the initiator abort each command that times out. A login over ib_cm
// passes none of rdma_cm's probes.
constexpr auto kInitiatorSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {}, Supply::log},
    {Evidence::qp_events, {Hook::srp_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
    {Evidence::logins, {}, Supply::log},
    {Evidence::refused_posts, {}, Supply::log},
});

// The target polls in a worker.
constexpr auto kTargetSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {}, Supply::needless},
    {Evidence::qp_events, {Hook::srpt_qp_event}},
    {Evidence::failed_completions, {}, Supply::needless},
    {Evidence::logins, {}, Supply::log},
    {Evidence::refused_posts, {}, Supply::log},
});

constexpr auto kConsumers = std::to_array<Consumer>({
    {"ib_srp", "SRP initiator", kInitiatorSupplies},
    {"ib_srpt", "SRP target", kTargetSupplies},
});

constexpr auto kOperations = std::to_array<OperationRoot>({
    {Hook::srp_reconnect, Operation::Kind::rebuild, "srp_reconnect", "SRP reconnect"},
    {Hook::srp_remove, Operation::Kind::disconnect, "srp_removal", "SRP removal"},
});

constexpr auto kSteps = std::to_array<Step>({
    {Hook::srp_remove_host, "remove_disks"},
    {Hook::scsi_remove_host, "remove_disks"},
    {Hook::srp_free_channel, "free_queues"},
    {Hook::scsi_release_host, "unregister"},
    {Hook::srp_resolve, "reconnect", Step::awaits_peer},
    {Hook::srp_create_channel, "reconnect", Step::fills_mr_pool},
    {Hook::srp_login, "reconnect", Step::awaits_peer},
});

bool describe_operation(const Model& /*model*/, const Call& root, Operation& operation) {
  if (const auto* target = root.args<event::SrpTarget>()) {
    operation.subject = "SCSI host" + std::to_string(target->scsi_host);
    operation.queues = target->channels;
  }
  return true;
}

std::string session_name(const event::Session& session) {
  return "scsi host" + std::to_string(session.number);
}

std::optional<uint32_t> read_reject(std::span<const uint8_t> data) {
  constexpr uint8_t kLoginReject = 0xc2;
  if (data.size() < 8 || data[0] != kLoginReject) return std::nullopt;
  return uint32_t{data[4]} << 24 | data[5] << 16 | data[6] << 8 | data[7];
}

LoginReject explain_reject(uint32_t reason) {
  return {
      "srp", reason, hex(reason),
      nth_name("unable to establish the channel|insufficient resources|requested IU too long|"
               "unable to associate the channel|unsupported descriptor format|"
               "multiple channels unsupported|channel limit reached, or no ACL for the initiator",
               0x10000, reason)};
}

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "srp",
      .title = "SRP",
      .consumers = kConsumers,
      .wordings = wordings(),
      .function_prefixes = "srp_ srpt_",
      .neighbours = "scsi_transport_srp",
      .operations = kOperations,
      .steps = kSteps,
      .polls_sends_late = true,
      .describe_operation = describe_operation,
      .session_name = session_name,
      .command_name = scsi_command_name,
      .read_reject = read_reject,
      .explain_reject = explain_reject,
  };
  return self;
}

}  // namespace rdmatrace::srp
