// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NFS over RDMA. One module is both client and server, and it logs hardly anything.
#include "analyzers/findings/finding.h"
#include "analyzers/model/common_sessions.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace::nfs {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::timeout, "nfs: server {instance:w} not responding, {}"},
    {Kind::reconnected, "nfs: server {instance:w} OK"},
});
// clang-format on

constexpr auto kNames = std::to_array<std::string_view>({
    "NFS: {} NFSv4 server {host:w}",
    "NFS: server {host:w} error:",
    "NFS: Server {host:w} reports our clientid",
    "NFS: v4 server {host:w} returned",
    "RPC: server {host:w} requires",
});

// Both ends poll in a worker.
constexpr auto kSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {Hook::nfs_timeout, Hook::nfs_connect}, Supply::log},
    {Evidence::failed_completions, {}, Supply::needless},
});

constexpr auto kConsumers = std::to_array<Consumer>({{"rpcrdma", "NFS/RDMA", kSupplies}});

constexpr auto kOperations = std::to_array<OperationRoot>({
    {Hook::nfs_connect, Operation::Kind::reconnect, "reconnect", "reconnect"},
    {Hook::nfs_disconnect, Operation::Kind::disconnect, "disconnect", "disconnect"},
    {Hook::nfsd_release, Operation::Kind::target_release, "target_release", "release"},
});

constexpr auto kSteps = std::to_array<Step>({
    {Hook::nfs_connect, "", Step::opens_channel | Step::awaits_peer},
});

constexpr auto kWaits = std::to_array<Wait>({
    {"rpcrdma_xprt_disconnect", "the transport's last completions, or for the disconnect's event"},
    {"rpcrdma_xprt_connect rpcrdma_create_id", "the connection manager's answer"},
    {"frwr_unmap_sync", "the completion of a local invalidation"},
    {"svc_rdma_send svc_rdma_post_", "room in the send queue, which only completions make"},
});

// A transport serves every mount of its server.
std::string session_name(const event::Session& session) {
  return "nfs:" + std::string(text_of(session.service));
}

void describe_session(Finding& finding, const Model& model, const Session& session) {
  const std::string mounts = model.recording.setting("nfs/" + session.service, "mount_path");
  finding.facts["server"] = session.service;
  if (mounts.empty()) return;
  finding.facts["mounts"] = mounts;
  finding.say("That server is mounted on " + mounts + ".");
}

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "nfs",
      .title = "NFS",
      .consumers = kConsumers,
      .wordings = {kWordings, "rpcrdma|svcrdma", "nfs:", "rpcrdma", {}, kNames},
      .function_prefixes = "rpcrdma_ xprt_rdma_ svc_rdma_ frwr_",
      .neighbours = "sunrpc nfs nfsv4 nfsd",
      .mailing_list = "linux-nfs@vger.kernel.org",
      .waits = kWaits,
      .session_noun = "transport",
      .channel_noun = "",
      .session_hook = Hook::nfs_connect,
      .operations = kOperations,
      .steps = kSteps,
      .remedies = {.full_send_queue =
                       "if I/O is slow or hangs, look at the network, since only completions make "
                       "room; on the server, sunrpc.svc_rdma.max_requests sizes the queue."},
      .describe_operation = describe_common_operation,
      .session_name = session_name,
      .describe_session = describe_session,
  };
  return self;
}

}  // namespace rdmatrace::nfs
