// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/common_sessions.h"

#include "analyzers/model/plugins.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

// Those that a daemon carries out, from the making of the QP until the session is started or ended.
class Logins {
 public:
  explicit Logins(Model& model) : model_(model) {}

  void begin(const SessionPtr& session, const QpPtr& qp) {
    if (session->protocol->logs_in_from_user_space && qp && !qp->existing && qp->connection &&
        session->last_live.value_or(Time()) < qp->born)
      open_[session] = model_.operations.begin_login(session, qp->connection, qp->born);
  }

  void end(const SessionPtr& session, int result) {
    if (const auto login = open_.extract(session))
      model_.operations.end_login(login.mapped(), result);
  }

 private:
  Model& model_;
  std::map<SessionPtr, OperationPtr> open_;
};

void open_session(Model& model, const event::Session& e) {
  const Protocol* protocol = protocol_of_module(text_of(e.module));
  if (protocol == nullptr || protocol->session_name == nullptr) return;
  const SessionPtr session = model.sessions.open(*protocol, e.session, protocol->session_name(e),
                                                 Event(e.header).has(RT_EXISTING));
  if (e.service[0] != 0) session->service = text_of(e.service);
  session->channels = session->channels_wanted = 1;
  if (e.live == 0) return;
  session->last_live = time_of(e);
  model.sessions.state_seen({session, "LIVE", true});
}

void tell_request_timeout(Model& model, const event::RequestTimeout& e) {
  const SessionPtr session = model.sessions.at(e.session);
  if (!session) return;
  const Protocol& protocol = *session->protocol;
  const QpPtr qp = model.objects.qp(e.qp);
  model.sessions.timed_out({
      .time = time_of(e),
      .channel = {&protocol, false, e.channel, session},
      .owner = {0, std::string(protocol.consumers.front().module)},
      .command = protocol.command_name != nullptr ? protocol.command_name(e.opcode)
                 : e.command[0] != 0              ? std::string(text_of(e.command))
                                                  : "a request",
      .tag = e.tag,
      .awaits = Timeout::Awaits::reply_and_maybe_send,
      .opcode = e.opcode,
      .qp = qp,
      .hook = Event(e.header).hook(),
      .tid = e.header.tid,
  });
}

// Where a session has one channel, the calls that connect it tell all that is needed.
void note_only_channel(Call& call) {
  const ConnectionPtr& connection = call.connection;
  const Protocol* protocol = connection && connection->owner.pid == 0
                                 ? protocol_of_module(connection->owner.name)
                                 : nullptr;
  if (protocol == nullptr || !protocol->channel_noun.empty()) return;
  const SessionPtr session = call.operation ? call.operation->session : nullptr;
  if (session || connection->passive)
    connection->channel =
        std::make_shared<Channel>(Channel{protocol, connection->passive, 0, session});
  if (call.qp) call.qp->channel = connection->channel;
}

void note_outcome(Model& model, const Operation& operation) {
  const SessionPtr& session = operation.session;
  if (!session || session->protocol->session_name == nullptr) return;
  const bool connects = operation.reconnecting_since.has_value();
  if (connects && operation.result != 0) return;
  if (connects) session->last_live = operation.end;
  model.sessions.state_seen({session, connects ? "LIVE" : "DISCONNECTED", connects});
}

}  // namespace

void follow_common_sessions(Model& model) {
  Feed& feed = model.feed;
  const auto logins = std::make_shared<Logins>(model);
  feed.on<event::Session>([&model, logins](const event::Session& e) {
    open_session(model, e);
    if (e.live != 0) logins->end(model.sessions.at(e.session), 0);
  });
  feed.on<event::Channel>([&model, logins](const event::Channel& e) {
    const SessionPtr session = model.sessions.at(e.session);
    if (!session) return;
    model.connections.assign_channel(
        Event(e.header), {session->protocol, false, 0, session, session->service}, e.cm_id, e.qp);
    logins->begin(session, model.objects.qp(e.qp));
  });
  feed.on<event::SessionCall>([&model, logins](const event::SessionCall& e) {
    logins->end(model.sessions.at(e.session), kernel::kEconnaborted);
  });
  model.sessions.closed.listen(
      [logins](const SessionPtr& session) { logins->end(session, kernel::kEconnaborted); });
  feed.on<event::Gone>([&model](const event::Gone& e) {
    const SessionPtr session = e.kind == RT_OBJECT_SESSION ? model.sessions.at(e.object) : nullptr;
    if (!session) return;
    session->deleted = time_of(e);
    model.sessions.close(e.object);
  });
  feed.on<event::RequestTimeout>(
      [&model](const event::RequestTimeout& e) { tell_request_timeout(model, e); });
  feed.on_entry({Hook::cm_resolve_addr, Hook::cm_connect, Hook::cm_accept}, note_only_channel);
  model.operations.on_end(
      [&model](const OperationPtr& operation) { note_outcome(model, *operation); });
}

bool describe_common_operation(const Model& model, const Call& root, Operation& operation) {
  const auto* args = root.args<event::SessionCall>();
  if (args == nullptr) {
    operation.subject = "a connection of the " + std::string(operation.protocol->title) + " target";
    operation.queues = 1;
    operation.freeing_since = root.begin;
    return true;
  }
  const SessionPtr session = model.sessions.at(args->session);
  if (!session) return false;
  operation.belongs_to(session);
  if (operation.kind == Operation::Kind::reconnect && !session->last_live &&
      session->born != Time()) {
    operation.kind = Operation::Kind::connect;
    operation.name = operation.noun = "connect";
  } else if (args->after_error != 0) {
    operation.kind = Operation::Kind::error_recovery;
    operation.name = "error_recovery";
    operation.noun = "error recovery";
  }
  return true;
}

std::string scsi_command_name(uint32_t opcode) {
  static const std::map<uint32_t, std::string> names{
      {0x00, "TEST UNIT READY"},   {0x08, "READ(6)"},  {0x0a, "WRITE(6)"},
      {0x12, "INQUIRY"},           {0x28, "READ(10)"}, {0x2a, "WRITE(10)"},
      {0x35, "SYNCHRONIZE CACHE"}, {0x42, "UNMAP"},    {0x88, "READ(16)"},
      {0x8a, "WRITE(16)"}};
  const auto name = names.find(opcode);
  return name == names.end() ? "SCSI command " + hex(opcode) : name->second;
}

}  // namespace rdmatrace
