// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/phrases.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/findings/links.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {

std::string when_text(const Model& model, Time time) {
  return fmt::format("{:.3f} s into the recording",
                     seconds(std::max(time, model.start) - model.start));
}

std::string owner_text(const Owner& owner) {
  if (owner.pid != 0) return fmt::format("{} (pid {})", owner.name, owner.pid);
  const std::string_view role = role_of_module(owner.name);
  if (!role.empty()) return fmt::format("{} ({})", owner.name, role);
  return owner.name.empty() ? "the kernel" : owner.name;
}

std::string channel_text(const Channel& channel) {
  const Protocol& protocol = *channel.protocol;
  const std::string side = channel.target    ? "target"
                           : channel.session ? channel.session->name
                                             : "host";
  if (protocol.channel_noun.empty())
    return channel.target ? fmt::format("{} target", protocol.title) : side;
  return channel.number == 0 && !protocol.control_channel.empty()
             ? fmt::format("{} {} {}", side, protocol.control_channel, protocol.channel_noun)
             : fmt::format("{} {} {}", side, protocol.channel_noun, channel.number);
}

std::string qp_text(const Qp& qp) {
  const std::string where = fmt::format("QP {} on {}", qp.qp_num, qp.device->name);
  return qp.channel ? fmt::format("{} ({})", where, channel_text(*qp.channel))
                    : fmt::format("{} of {}", where, owner_text(qp.owner));
}

std::string endpoint_text(const Endpoint& endpoint) {
  const std::string ip = ip_text(endpoint.ip);
  return contains(ip, ":") ? fmt::format("[{}]:{}", ip, endpoint.port)
                           : fmt::format("{}:{}", ip, endpoint.port);
}

std::string operation_text(const Operation& operation) {
  const bool lone = operation.kind == Operation::Kind::qp_teardown && operation.qp;
  return fmt::format("{} of {}", operation.noun, lone ? qp_text(*operation.qp) : operation.subject);
}

std::string with_flag(std::string_view advice, std::string_view flag) {
  return flag.empty() ? std::string(advice) : fmt::format("{} ({})", advice, flag);
}

std::string list_text(std::span<const std::string_view> names) {
  if (names.size() < 2) return names.empty() ? "" : std::string(names[0]);
  return fmt::format("{} and {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

void add_qp_facts(Value& facts, const Qp& qp) {
  facts["device"] = qp.device->name;
  facts["qp_num"] = qp.qp_num;
  facts["owner"] = qp.owner.name;
  facts["pid"] = qp.owner.pid;
  if (!qp.channel) return;
  if (qp.channel->session) facts["controller"] = qp.channel->session->name;
  facts["queue"] = qp.channel->number;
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
              life.counts->of_rings != 0 ? "send" : "signaled send"),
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

void show_stack(Finding& finding, const Model& model, const std::string& heading,
                const Stack& stack) {
  constexpr size_t kFramesShown = 14;
  finding.say(heading);
  for (const std::string& line :
       std::span(stack.frames).first(std::min(stack.frames.size(), kFramesShown))) {
    const std::optional<Frame> frame = parse_frame(line);
    if (!frame) finding.details.push_back({Detail::Style::frame, line});
    for (const Frame& placed : frame ? model.sources.placed({*frame}) : Frames())
      finding.details.push_back({Detail::Style::frame, placed.text()});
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

std::string backing_text(const std::vector<BackingDevice>& devices) {
  std::vector<std::string> names;
  for (const BackingDevice& device : devices) {
    const std::string state = device.suspended ? " (suspended)"
                              : device.in_flight != 0
                                  ? fmt::format(" ({} in flight)", device.in_flight)
                                  : "";
    names.push_back(device.path + state);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

// The commands may as well wait for RDMA transfers, or for nothing that will ever come.
bool explain_wait_for_commands(Finding& finding, const Model& model, const std::string& service,
                               std::string_view how_long) {
  const std::vector<BackingDevice> devices =
      model.backing.holding_io(service, finding.begin, finding.end);
  if (devices.empty()) {
    finding.as_consequence =
        fmt::format("the target {} for a queue's commands before it could release it", how_long);
    finding.say(model.backing.serves(service)
                    ? "The target waits for commands that have not finished. No backing device was "
                      "seen to hold a request."
                    : "The target waits for commands that have not finished. The trace does not "
                      "show its backing devices.");
    finding.advice =
        "look for commands whose transfer or reply failed, and that the target never gave up.";
    return false;
  }
  const std::string which = backing_text(devices);
  finding.facts["backing_device"] = devices.front().path;
  finding.as_consequence = fmt::format(
      "the target {} for its backing device {} before it could release a queue", how_long, which);
  finding.blame(fmt::format(
      "the target waits for commands that its backing device {} has not finished.", which));
  finding.advice = "look at the backing device.";
  return true;
}

void add_flushes(Finding& finding, const Qp& qp, const QpLife& life) {
  if (!life.counts || life.counts->flushes == 0) return;
  finding.consequences.push_back(
      fmt::format("{} flushed on QP {}", counted(life.counts->flushes, "work request"), qp.qp_num));
}

}  // namespace rdmatrace
