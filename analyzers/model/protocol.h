// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// All that is particular to a protocol. Each fills this in under protocols/.
#pragma once

#include <optional>
#include <string>

#include "analyzers/model/evidence.h"
#include "analyzers/model/operations.h"
#include "logs/wording.h"

namespace rdmatrace {

struct Episode;
struct Finding;
struct LoggedTeardown;
struct Model;

constexpr std::string_view kRdmaMailingList = "linux-rdma@vger.kernel.org";

// A kernel module that uses RDMA.
struct Consumer {
  std::string_view module;
  std::string_view role;
  std::span<const Supply> supplies = {};
  bool expects_lost_peers = false;  // exhausted retries are routine to it
};

// The function whose call is a whole operation.
struct OperationRoot {
  Hook hook;
  Operation::Kind kind;
  std::string_view name;  // as in the JSON report
  std::string_view noun;
};

// What a traced function is for.
struct Step {
  enum Trait : unsigned {
    opens_channel = 1 << 0,    // its failure fails a connect on this machine
    logs_in = 1 << 1,          // its failure fails a connect above RDMA
    accepts = 1 << 2,          // the target's side of opening a channel
    awaits_peer = 1 << 3,      // a peer that is gone makes it wait, until a timeout of its own
    awaits_commands = 1 << 4,  // a target waits until a channel's commands have finished
    says_farewell = 1 << 5,    // the last command of a teardown
    gives_status = 1 << 6,     // a positive result is a failure, in the protocol's own numbers
    answers_yes_or_no = 1 << 7,
    fills_mr_pool = 1 << 8,
    removes_service = 1 << 9,  // connections will break, since somebody wants it
    awaits_reply = 1 << 10,    // some kernels wait here for a command that is under way
    polls_peer = 1 << 11,      // asks the target again and again whether it has stopped
  };

  Hook hook = Hook::none;
  std::string_view phase = {};  // of a teardown, as in the JSON report; empty if it is none
  unsigned traits = 0;

  bool is(unsigned any_of) const { return (traits & any_of) != 0; }
};

// The protocol's own reason for refusing a connection.
struct LoginReject {
  std::string_view protocol;
  uint32_t status;
  std::string number;  // as its specification writes it
  std::string text;
  bool for_lack_of_resources = false;
};

// A teardown whose farewell failed, and the time before in which the target heard nothing.
struct Silence {
  std::optional<Duration> length;
  std::optional<std::chrono::seconds> keep_alive;
  uint64_t channels = 0;
  bool expired = false;    // a target logged that it gave up
  bool measured = false;   // by probes, so that line is known to be about this session
  bool timed_out = false;  // the farewell did
};

// The flags and commands that advice names. An empty one is left out.
struct Remedies {
  std::string_view fewer_channels = {};  // a number follows
  std::string_view shallower_channels = {};
  std::string_view smallest_session = {};
  std::string_view reset = {};  // the session's name follows
  std::string_view refused_login = {};
  std::string_view garbled_login = {};
  std::string_view garbled_login_cause = {};
  std::string_view ignored_disconnect = {};
  std::string_view full_send_queue = {};
  std::string_view target_without_resources = {};
};

struct Protocol {
  std::string_view name;
  std::string_view title;  // within a sentence
  std::span<const Consumer> consumers;
  WordingTable wordings = {};
  std::string_view function_prefixes = {};  // separated by blanks
  std::string_view neighbours = {};         // its modules that also serve other transports
  std::string_view mailing_list = kRdmaMailingList;
  std::span<const Wait> waits = {};

  std::string_view session_noun = "session";
  std::string_view channel_noun = "channel";  // empty if a session has only one
  std::string_view control_channel = {};      // the name of channel 0, if that carries no I/O
  std::string_view login_noun = "Connect command";
  bool logs_in_from_user_space = false;  // so no one call is the whole of it
  Hook session_hook = Hook::none;        // while it is armed, every session is known
  std::span<const OperationRoot> operations = {};
  std::span<const Step> steps = {};
  Remedies remedies = {};
  uint16_t port_tried_first = 0;  // its client goes on to another if nobody listens there
  bool polls_sends_late = false;  // only when it needs their room

  // Listens to its events, and tells the model of sessions, channels and timeouts.
  void (*follow)(Model& model) = nullptr;
  // Says whose operation the call begins. False if it is another transport's.
  bool (*describe_operation)(const Model& model, const Call& root, Operation& operation) = nullptr;
  // For one that uses the common events of bpf/protocols/sessions.h.
  std::string (*session_name)(const event::Session& session) = nullptr;
  std::string (*command_name)(uint32_t opcode) = nullptr;
  // Adds what a user knows the session by.
  void (*describe_session)(Finding& finding, const Model& model, const Session& session) = nullptr;
  // Added to the function's name on the timeline.
  std::string (*describe_call)(const Call& call) = nullptr;

  std::optional<uint32_t> (*read_reject)(std::span<const uint8_t> private_data) = nullptr;
  LoginReject (*explain_reject)(uint32_t status) = nullptr;
  std::string (*status_text)(int status) = nullptr;
  // Of a failed login: whether access control said no, and whether the target forbids a retry.
  bool (*is_refusal_by_policy)(int result) = nullptr;
  bool (*forbids_retry)(int result) = nullptr;

  // What a timeout's line, or those around it, tell of the command.
  std::string (*logged_command)(const Episode& episode, const Message& line) = nullptr;
  std::optional<LoggedTeardown> (*logged_teardown)(const Episode& episode) = nullptr;
  // What the lines before a failed login tell of it. False if nothing.
  bool (*explain_logged_login)(Finding& finding, const Episode& episode, int status) = nullptr;
  // False if the keep-alive cannot be to blame.
  bool (*explain_silence)(Finding& finding, const Silence& silence) = nullptr;
};

std::span<const Protocol* const> all_protocols();

}  // namespace rdmatrace
