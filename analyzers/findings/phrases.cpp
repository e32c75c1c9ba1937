// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/phrases.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {

std::string when_text(const Model& model, Time time) {
  return fmt::format("{:.3f} s into the recording", seconds(time - model.start));
}

std::string owner_text(const Owner& owner) {
  if (owner.pid != 0) return fmt::format("{} (pid {})", owner.name, owner.pid);
  static const std::map<std::string_view, std::string_view> roles{{"nvme_rdma", "NVMe host"},
                                                                  {"nvmet_rdma", "NVMe target"},
                                                                  {"ib_srp", "SRP initiator"},
                                                                  {"ib_srpt", "SRP target"},
                                                                  {"ib_iser", "iSER initiator"},
                                                                  {"ib_isert", "iSER target"},
                                                                  {"rpcrdma", "NFS/RDMA"},
                                                                  {"rtrs_client", "RTRS client"},
                                                                  {"rtrs_server", "RTRS server"},
                                                                  {"rtrs_core", "RTRS"},
                                                                  {"cifs", "SMB Direct client"},
                                                                  {"ksmbd", "SMB Direct server"},
                                                                  {"smbdirect", "SMB Direct"},
                                                                  {"rds_rdma", "RDS"},
                                                                  {"smc", "SMC-R"},
                                                                  {"ib_ipoib", "IPoIB"},
                                                                  {"9pnet_rdma", "9P"},
                                                                  {"ko2iblnd", "Lustre"}};
  const auto role = roles.find(owner.name);
  if (role != roles.end()) return fmt::format("{} ({})", owner.name, role->second);
  return owner.name.empty() ? "the kernel" : owner.name;
}

std::string queue_text(const NvmeQueue& queue) {
  const std::string side = queue.target       ? "target"
                           : queue.controller ? queue.controller->name
                                              : "host";
  return queue.qid == 0 ? side + " admin queue" : fmt::format("{} queue {}", side, queue.qid);
}

std::string qp_text(const Qp& qp) {
  const std::string where = fmt::format("QP {} on {}", qp.qp_num, qp.device->name);
  return qp.queue ? fmt::format("{} ({})", where, queue_text(*qp.queue))
                  : fmt::format("{} of {}", where, owner_text(qp.owner));
}

std::string endpoint_text(const Endpoint& endpoint) {
  const std::string ip = ip_text(endpoint.ip);
  return contains(ip, ":") ? fmt::format("[{}]:{}", ip, endpoint.port)
                           : fmt::format("{}:{}", ip, endpoint.port);
}

std::string operation_text(const Operation& operation) {
  constexpr std::array<std::string_view, 9> kNouns{"connect",        "reset",     "disconnect",
                                                   "error recovery", "reconnect", "SRP reconnect",
                                                   "SRP removal",    "release",   "teardown"};
  const bool lone = operation.kind == Operation::Kind::qp_teardown && operation.qp;
  return fmt::format("{} of {}", kNouns.at(static_cast<size_t>(operation.kind)),
                     lone ? qp_text(*operation.qp) : operation.subject);
}

void add_qp_facts(Value& facts, const Qp& qp) {
  facts["device"] = qp.device->name;
  facts["qp_num"] = qp.qp_num;
  facts["owner"] = qp.owner.name;
  facts["pid"] = qp.owner.pid;
  if (!qp.queue) return;
  if (qp.queue->controller) facts["controller"] = qp.queue->controller->name;
  facts["queue"] = qp.queue->qid;
}

namespace {

// Once requests are flushed, unsignaled ones complete too, and the counts no longer subtract.
bool counts_subtract(const QpLife& life) {
  return life.counts && life.counts->whole != 0 && life.counts->flushes == 0 &&
         life.counts->errors == 0;
}

uint64_t difference(uint64_t posted, uint64_t completed) {
  return posted - std::min(posted, completed);
}

}  // namespace

bool nothing_outstanding(const QpLife& life) {
  const auto& queues = life.queues;
  return queues &&
         (queues->sq_used | queues->in_send_cq | queues->in_recv_cq | queues->unscanned) == 0;
}

std::string outstanding_text(const QpLife& life) {
  if (const auto& queues = life.queues) {
    const uint64_t unpolled = uint64_t{queues->in_send_cq} + queues->in_recv_cq;
    const std::string state = name_of(Meaning::qp_state, queues->state);
    if (nothing_outstanding(life)) {
      return fmt::format("the QP is in {}, its send queue and CQs are empty, and it has {} posted",
                         state, counted(queues->rq_used, "receive"));
    }
    return fmt::format(
        "the QP is in {}, with {} queued ({} not yet sent), {} posted, and {} that "
        "nobody has polled",
        state, counted(queues->sq_used, "send"), queues->sq_unsent,
        counted(queues->rq_used, "receive"), counted(unpolled, "completion"));
  }
  if (!counts_subtract(life)) return "";
  return fmt::format(
      "{} and {} are posted and not yet polled",
      counted(difference(life.counts->signaled_sends, life.counts->send_completions),
              "signaled send"),
      counted(difference(life.counts->recvs, life.counts->recv_completions), "receive"));
}

Value outstanding_facts(const QpLife& life) {
  if (const auto& queues = life.queues) {
    return {{"state", name_of(Meaning::qp_state, queues->state)},
            {"sends", queues->sq_used},
            {"unsent", queues->sq_unsent},
            {"receives", queues->rq_used},
            {"unpolled", uint64_t{queues->in_send_cq} + queues->in_recv_cq}};
  }
  if (!counts_subtract(life)) return {};
  return {{"sends", difference(life.counts->signaled_sends, life.counts->send_completions)},
          {"receives", difference(life.counts->recvs, life.counts->recv_completions)}};
}

std::string sleeping_place(const Stack& stack) {
  static const auto plain_waits = split(
      "__switch_to schedule __schedule io_schedule msleep usleep wait_for_ __wait_for "
      "do_wait_for __mutex_lock mutex_lock rwsem_ down_ __down",
      " ");
  for (const std::string_view frame : stack.frames) {
    if (std::none_of(plain_waits.begin(), plain_waits.end(),
                     [&](std::string_view wait) { return frame.starts_with(wait); })) {
      return std::string(frame.substr(0, frame.find('+')));
    }
  }
  return "";
}

void show_stack(Finding& finding, const std::string& heading, const Stack& stack) {
  constexpr size_t kFramesShown = 14;
  finding.say(heading);
  for (size_t i = 0; i < std::min(stack.frames.size(), kFramesShown); ++i) {
    finding.details.push_back({Detail::Style::frame, stack.frames[i]});
  }
}

void show_key_steps(Finding& finding, const Model& model,
                    const std::vector<event::KeyStep>& steps) {
  if (steps.empty()) return;
  finding.say(fmt::format("MR {} last mapped {} at {}. Its recent history:", hex(steps.back().mr),
                          size_text(steps.back().length), hex(steps.back().iova)));
  Value& history = finding.facts["history"] = Value::array();
  for (const event::KeyStep& step : steps) {
    const std::string action = name_of(Meaning::key_action, step.action);
    const double time = seconds(to_time(step.at_ns) - model.start);
    history.push_back(
        {{"seconds", time}, {"action", action}, {"key", hex(step.key)}, {"qp_num", step.qp_num}});
    finding.details.push_back(
        {Detail::Style::frame,
         fmt::format("{:.6f} s  {} {} on QP {}", time, hex(step.key), action, step.qp_num)});
  }
}

void add_flushes(Finding& finding, const Qp& qp, const QpLife& life) {
  if (!life.counts || life.counts->flushes == 0) return;
  finding.consequences.push_back(
      fmt::format("{} flushed on QP {}", counted(life.counts->flushes, "work request"), qp.qp_num));
}

}  // namespace rdmatrace
