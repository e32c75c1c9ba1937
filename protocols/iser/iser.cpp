// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// iSCSI over RDMA.
#include "analyzers/findings/finding.h"
#include "analyzers/model/common_sessions.h"
#include "analyzers/model/model.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace::iser {
namespace {

using Kind = Message::Kind;

// clang-format off
#define ISERT "side=target,owner=ib_isert"
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::pool_failed, "iser: {function:w}: Failed to allocate ib_fast_reg_mr err={result:d}", Wording::rdma, "side=host,owner=ib_iser"},
    {Kind::completion, "iser: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", Wording::rdma, "owner=ib_iser"},
    {Kind::post_failed, "iser: {:w}: ib_post_send failed, ret:{result:d} opcode:{:d}", Wording::rdma, "owner=ib_iser,request=send"},
    {Kind::post_failed, "iser: {:w}: ib_post_recv failed ret={result:d}", Wording::rdma, "owner=ib_iser,request=receive"},
    {Kind::completion, "isert: {:w}: {opcode} failure: {} ({status:d}) vend_err {vendor_err:w}", Wording::rdma, ISERT},
    {Kind::post_failed, "isert: {:w}: ib_post_send failed with {result:d}", Wording::rdma, ISERT ",request=send"},
    {Kind::post_failed, "isert: {:w}: ib_post_recv() failed with ret: {result:d}", Wording::rdma, ISERT ",request=receive"},
    {Kind::qp_event, "iser: {:w}: qp event {} ({event:d})", Wording::rdma, "owner=ib_iser"},
    {Kind::qp_event, "isert: isert_qp_event_callback: {} ({event:d}): conn {:w}", Wording::rdma, ISERT},
    {Kind::target_step_failed, "isert: {:w}: rdma_create_qp failed for cma_id {result:d}", Wording::rdma, ISERT ",step=creating its QP"},
    {Kind::target_failed, "isert: {:w}: failed handle connect request {result:d}", Wording::rdma, ISERT},
    {Kind::call_failed, "isert: {function:w}: Unable to allocate {}", Wording::rdma, ISERT ",result=-12,effect=a command or a login is dropped"},
    {Kind::listen_failed, "isert: {:w}: rdma_bind_addr() failed: {result:d}", Wording::rdma, ISERT},
    {Kind::listen_failed, "isert: {:w}: rdma_listen() failed: {result:d}", Wording::rdma, ISERT},
    {Kind::timeout, "connection{instance:d}:0: ping timeout of {seconds:d} secs expired, {}", Wording::any, "command=NOP-Out"},
    {Kind::recovery, "connection{instance:d}:0: detected conn error ({:d})"},
    {Kind::reconnect_failed, "session{instance:d}: session recovery timed out after {seconds:d} secs"},
});
#undef ISERT
// clang-format on

constexpr auto kInitiatorSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {Hook::iscsi_abort, Hook::iser_start}, Supply::log},
    {Evidence::qp_events, {Hook::iser_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
});

// The target polls in a worker.
constexpr auto kTargetSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {}, Supply::needless},
    {Evidence::qp_events, {Hook::isert_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
});

constexpr auto kNames = std::to_array<std::string_view>({
    "Unable to locate Target IQN: {nqn} in Storage Node",
    "Unable to locate Target Portal Group on {nqn}",
    "iSCSI Initiator Node: {nqn} is not authorized",
    "{} for I_T Nexus {nqn},i,{},{nqn2},t,",
    "filp_open({path}) failed",
});

constexpr auto kConsumers = std::to_array<Consumer>({
    {"ib_iser", "iSER initiator", kInitiatorSupplies},
    {"ib_isert", "iSER target", kTargetSupplies},
});

constexpr auto kOperations = std::to_array<OperationRoot>({
    {Hook::iser_stop, Operation::Kind::disconnect, "disconnect", "logout"},
    {Hook::isert_release, Operation::Kind::target_release, "target_release", "release"},
});

constexpr auto kWaits = std::to_array<Wait>({
    {"iscsit_stop_session",
     "the old session's connections to close, which wait for their commands"},
    {"isert_wait_conn isert_wait4", "the connection's outstanding commands"},
});

// A target hangs up after a logout, and may be quicker than the host's own stop.
void follow(Model& model) {
  model.feed.on_entry({Hook::iser_stop}, [&model](Call& call) {
    const auto* stop = call.args<event::SessionCall>();
    if (stop != nullptr && stop->after_error == 0)
      model.log.excuse_recovery(stop->session, call.begin - std::chrono::seconds(1));
  });
}

std::string session_name(const event::Session& session) {
  return "session" + std::to_string(session.number);
}

void describe_session(Finding& finding, const Model& /*model*/, const Session& session) {
  if (session.service.empty()) return;
  finding.facts["target"] = session.service;
  finding.say("That is the iSCSI session with " + session.service + ".");
}

std::string logged_command(const Episode& /*episode*/, const Message& line) {
  return line.value("command");
}

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "iser",
      .title = "iSER",
      .consumers = kConsumers,
      .wordings = {kWordings, "iser", "session", "ib_iser", {}, kNames},
      .function_prefixes = "iser_ isert_",
      .neighbours = "libiscsi scsi_transport_iscsi iscsi_target_mod target_core_mod",
      .waits = kWaits,
      .channel_noun = "",
      .login_noun = "login",
      .logs_in_from_user_space = true,
      .session_hook = Hook::iser_bind,
      .operations = kOperations,
      .remedies = {.refused_login = "check the target's name, its ACLs and the CHAP secrets; "
                                    "iscsid's log has the login's status.",
                   .target_without_resources =
                       "a smaller sg_tablesize for ib_isert, which sizes the QP."},
      .follow = follow,
      .describe_operation = describe_common_operation,
      .session_name = session_name,
      .command_name = scsi_command_name,
      .describe_session = describe_session,
      .logged_command = logged_command,
  };
  return self;
}

}  // namespace rdmatrace::iser
