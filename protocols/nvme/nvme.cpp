// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/nvme/nvme.h"

#include <fmt/format.h>

namespace rdmatrace::nvme {
namespace {

constexpr auto kHostSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {Hook::nvme_timeout}},
    {Evidence::logins, {Hook::nvme_connect_admin}},
    {Evidence::teardowns, {Hook::nvme_reset, Hook::nvme_delete}},
    {Evidence::qp_events, {Hook::nvme_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
    {Evidence::refused_posts, {}, Supply::log},
});

// It does not log a refused RDMA READ, but posts those from a worker.
constexpr auto kTargetSupplies = std::to_array<Supply>({
    {Evidence::timeouts, {}, Supply::log},
    {Evidence::qp_events, {Hook::nvmet_qp_event}},
    {Evidence::failed_completions, {}, Supply::log},
    {Evidence::refused_posts, {}, Supply::log},
});

constexpr auto kConsumers = std::to_array<Consumer>({
    {"nvme_rdma", "NVMe host", kHostSupplies},
    {"nvmet_rdma", "NVMe target", kTargetSupplies},
});

constexpr auto kWaits = std::to_array<Wait>({
    {"nvmet_sq_destroy", "the queue's commands to finish, in the backing device or in RDMA"},
    {"nvme_rdma_wait_for_cm nvme_rdma_alloc_queue", "the connection manager's answer"},
    {"nvme_wait_freeze", "the requests that are still in flight"},
});

constexpr auto kOperations = std::to_array<OperationRoot>({
    {Hook::nvme_create, Operation::Kind::connect, "connect", "connect"},
    {Hook::nvme_reset, Operation::Kind::reset, "reset", "reset"},
    {Hook::nvme_delete, Operation::Kind::disconnect, "disconnect", "disconnect"},
    {Hook::nvme_recover, Operation::Kind::error_recovery, "error_recovery", "error recovery"},
    {Hook::nvme_reconnect, Operation::Kind::reconnect, "reconnect", "reconnect"},
    {Hook::nvmet_release_queue, Operation::Kind::target_release, "target_release", "release"},
});

constexpr unsigned kConnectCommand = Step::logs_in | Step::awaits_peer | Step::gives_status;

constexpr auto kSteps = std::to_array<Step>({
    {Hook::nvme_create, "", Step::logs_in},
    {Hook::nvme_alloc_queue, "", Step::opens_channel | Step::awaits_peer},
    {Hook::nvme_connect_admin, "", kConnectCommand},
    {Hook::nvme_connect_io, "", kConnectCommand},
    {Hook::nvme_state, "", Step::answers_yes_or_no},
    {Hook::nvme_stop, "stop"},
    {Hook::nvme_stop_keep_alive, "stop", Step::awaits_reply},
    {Hook::nvme_quiesce_io, "quiesce"},
    {Hook::nvme_quiesce_admin, "quiesce"},
    {Hook::nvme_sync_io, "quiesce"},
    {Hook::nvme_cancel_io, "cancel"},
    {Hook::nvme_cancel_admin, "cancel"},
    {Hook::nvme_remove_namespaces, "remove_disks"},
    {Hook::nvme_remove_io_tags, "free_queues"},
    {Hook::nvme_remove_admin_tags, "free_queues"},
    {Hook::nvme_property_set, "property_set", Step::says_farewell | Step::gives_status},
    {Hook::nvme_disable, "disable", Step::polls_peer},
    {Hook::nvme_shutdown, "disable", Step::polls_peer},
    {Hook::nvme_uninit, "unregister"},
    {Hook::nvmet_create_queue, "", Step::accepts},
    {Hook::nvmet_wait_io, "backing_device", Step::awaits_commands},
    {Hook::nvmet_free_buffers, "free_queues"},
    {Hook::nvmet_remove_port, "", Step::removes_service},
});

constexpr Remedies kRemedies{
    .fewer_channels = "nvme connect -i",
    .shallower_channels = "-Q",
    .smallest_session = "nvme connect -i 1 -Q 16",
    .reset = "nvme reset /dev/",
    .refused_login =
        "check the NQNs, the allowed hosts and the keys; the target's log names what it disliked.",
    .garbled_login = "a kernel with 4 KiB pages, if this is rxe.",
    .garbled_login_cause =
        "On rxe with pages over 4 KiB that is lost-page-offset, which corrupts memory.",
    .ignored_disconnect =
        "report it to nvme's maintainers: a controller that is connecting ignores a disconnect.",
};

std::string describe_call(const Call& call) {
  const auto* property = call.args<event::PropertySet>();
  return property == nullptr ? "" : fmt::format(" (Property Set {:#x})", property->offset);
}

}  // namespace

const Protocol& protocol() {
  static const Protocol self{
      .name = "nvme",
      .title = "NVMe",
      .consumers = kConsumers,
      .wordings = wordings(),
      .function_prefixes = "nvme_rdma_ nvmet_rdma_",
      .neighbours = "nvme_core nvme_fabrics nvmet",
      .mailing_list = "linux-nvme@lists.infradead.org",
      .waits = kWaits,
      .session_noun = "controller",
      .channel_noun = "queue",
      .control_channel = "admin",
      .session_hook = Hook::nvme_alloc_queue,
      .operations = kOperations,
      .steps = kSteps,
      .remedies = kRemedies,
      .follow = follow,
      .describe_operation = describe_operation,
      .describe_call = describe_call,
      .read_reject = read_reject,
      .explain_reject = explain_reject,
      .status_text = status_text,
      .is_refusal_by_policy = is_refusal_by_policy,
      .forbids_retry = forbids_retry,
      .logged_command = logged_command,
      .logged_teardown = read_teardown,
      .explain_logged_login = explain_logged_login,
      .explain_silence = explain_silence,
  };
  return self;
}

}  // namespace rdmatrace::nvme
