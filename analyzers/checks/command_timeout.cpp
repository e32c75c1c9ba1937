// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A storage command timed out: how far did it get in RDMA?
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/network/stalled_queues.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

struct TimedOut : Timeout {
  Scene scene = {};
  QpLife at_timeout = {};           // error recovery empties the queues at once
  bool after_removal = false;       // of a port or a device, in its QP's life
  std::optional<Time> closed = {};  // when its connection was
  Duration stalled = {};
};

struct Progress {
  std::string_view verdict;
  std::string_view words;
  std::string_view cause;
  std::string_view advice;
};

constexpr Progress kNeverSent{
    "never-sent", "never sent", "the command did not leave this machine.",
    "look at the host's driver: it took the request and did not send it."};
constexpr Progress kNoReply{"sent-no-reply", "sent, no reply",
                            "the command was sent, and no reply has come.",
                            "look at the target and its backing device; record there too, and "
                            "analyze both traces together."};
constexpr Progress kUnacknowledged{
    "sent-no-reply", "sent, no reply",
    "the command was sent, and the peer has not even acknowledged it.",
    "look at the network, and whether the target's QP still exists."};
constexpr Progress kNotReaped{"completed-not-reaped", "completed but not reaped",
                              "completions lie in the CQ, and nobody polls them.",
                              "look at the host's CQ interrupt and its polling context."};
constexpr Progress kNothing{"nothing-outstanding", "nothing outstanding in RDMA",
                            "RDMA has finished with this command, or never got it.",
                            "look above RDMA: at the protocol and the block layer."};
constexpr Progress kSendOpen{
    "send-not-completed", "its send has not completed",
    "the command was sent, and the link or the peer is dead: a send completes only when the peer "
    "acknowledges it. But it may never have left, or nobody has polled its completion.",
    "look at the network and whether the target is up; then at the host's CQ interrupt."};

constexpr Progress kClosed{
    "connection-closed", "its connection was closed",
    "the connection had been closed, and the command was left to wait for its timeout.", ""};
constexpr Progress kQpFailed{
    "qp-failed", "its QP had failed",
    "the QP was in ERR, and error recovery had not ended the command. Flushed queues do not tell "
    "whether it was sent.",
    "look at why the QP failed, and at what error recovery was waiting for."};

const Progress& progress_of(const TimedOut& timeout) {
  const auto& queues = timeout.at_timeout.queues;
  // Error recovery fails a live session's commands in less time than this.
  if (timeout.closed && timeout.time - *timeout.closed >= 1s && timeout.while_connecting)
    return kClosed;
  if (timeout.awaits == Timeout::Awaits::nothing) return kNothing;
  if (queues && (queues->in_recv_cq != 0 ||
                 (queues->in_send_cq != 0 && !timeout.channel.protocol->polls_sends_late)))
    return kNotReaped;
  if (timeout.awaits == Timeout::Awaits::reply) return kNoReply;
  if (queues && queues->state == kernel::kErr) return kQpFailed;
  if (timeout.awaits == Timeout::Awaits::reply_and_maybe_send && (!queues || queues->sq_used == 0))
    return kNoReply;
  if (!queues) return kSendOpen;
  // The oldest command times out first, and requests leave in order.
  return queues->sq_used > queues->sq_unsent ? kUnacknowledged : kNeverSent;
}

TimedOut logged_timeout(const Scene& scene) {
  const LogLine& line = *scene.line;
  const Protocol& protocol = *scene.protocol();
  const SessionPtr session = line.known_session()
                                 ? line.known_session()
                                 : std::make_shared<Session>(Session{&protocol, 0, line.session()});
  const std::string command = protocol.logged_command == nullptr
                                  ? "a command"
                                  : protocol.logged_command(*scene.episode, line);
  return {{line.time,
           {&protocol, false, static_cast<uint32_t>(line.number("qid")), session},
           {0, line.value("module")},
           command,
           static_cast<uint32_t>(line.number("tag"))},
          scene};
}

class CommandTimeout : public Check {
 public:
  explicit CommandTimeout(Model& model)
      : stalls_(model.feed, model.objects), timeouts_(model, explain) {
    model.sessions.timed_out.listen([this, &model](const Timeout& timeout) {
      const QpPtr& qp = timeout.qp;
      timeouts_.add({timeout,
                     scene_at(timeout.time, qp),
                     {},
                     qp && model.operations.removal_since(qp->born),
                     qp && qp->connection ? qp->connection->taken_down : std::nullopt});
    });
    model.feed.on<event::QpCounts>([this](const event::QpCounts& e) {
      if (TimedOut* timeout = waiting_for(e)) timeout->at_timeout.counts = e;
    });
    model.feed.on<QueueContents>([this](const QueueContents& e) {
      TimedOut* timeout = waiting_for(e);
      if (timeout == nullptr) return;
      timeout->at_timeout.queues = e;
      timeout->stalled = stalls_.time_for(e);
      if (e.state == kernel::kErr) follow_earlier(*timeout);
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_of_consumers(Evidence::timeouts, "timeouts");
    timeouts_.conclude(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::timeout))
      explain(conclusion, logged_timeout(scene));
    // No probe sees the target give up.
    for (const Episode& episode : conclusion.episodes()) {
      if (const LogLine* line = episode.first({Message::Kind::keep_alive_expired}))
        explain_expiry(conclusion, scene_at(episode, *line));
    }
  }

 private:
  template <typename E>
  TimedOut* waiting_for(const E& e) {
    auto& kept = timeouts_.kept();
    if (kept.empty() || Event(e.header).hook() == Hook::none || e.occasion != RT_AT_TIMEOUT)
      return nullptr;
    const auto found = std::find_if(kept.rbegin(), kept.rend(), [&](const TimedOut& timeout) {
      return timeout.qp && timeout.qp->address == e.qp && timeout.tid == e.header.tid &&
             timeout.hook == Event(e.header).hook();
    });
    return found == kept.rend() ? nullptr : &*found;
  }

  // Commands time out in a batch, and the recovery that the first one starts may flush the queues
  // before the last one's turn. Those then tell nothing, so it counts as a repeat.
  void follow_earlier(TimedOut& timeout) {
    const auto& kept = timeouts_.kept();
    for (auto other = kept.rbegin(); other != kept.rend() && other->time + 1s > timeout.time;
         ++other) {
      if (&*other == &timeout || other->channel.session != timeout.channel.session) continue;
      timeout.awaits = other->awaits;
      timeout.at_timeout = other->at_timeout;
      timeout.stalled = other->stalled;
      return;
    }
  }

  static void explain(Conclusion& conclusion, const TimedOut& timeout) {
    const Scene& scene = timeout.scene;
    const bool has_channel = !scene.is_logged() || scene.line->has("qid");
    Finding& finding = conclusion.add(
        fmt::format("{} timed out on {}", timeout.command,
                    has_channel ? channel_text(timeout.channel) : scene.line->session()),
        scene);
    finding.depth = Depth::timeout;
    finding.count = scene.count();
    finding.facts["command"] = timeout.command;
    if (has_channel)
      finding.facts.update({{"queue", timeout.channel.number}, {"tag", timeout.tag}});
    if (timeout.awaits) {
      explain_progress(conclusion, finding, timeout);
    } else {
      finding.signature = "logged";
      finding.say("A log does not tell whether the command was sent, or whether a reply came.");
      finding.advice = "look at the target's log for the same time, and at its backing device.";
    }
    conclusion.quote_log(finding);
  }

  static void explain_progress(const Conclusion& conclusion, Finding& finding,
                               const TimedOut& timeout) {
    const Time time = timeout.time;
    const Progress& progress = progress_of(timeout);
    finding.title += fmt::format(": {}", progress.words);
    finding.reach = 2min;
    finding.signature = progress.verdict;
    finding.facts.update(
        {{"verdict", progress.verdict}, {"outstanding", outstanding_facts(timeout.at_timeout)}});
    finding.links.push_back(consumer_link(timeout.owner));
    if (const std::string text = outstanding_text(timeout.at_timeout); !text.empty()) {
      finding.say(
          fmt::format("At that moment, on QP {}, {}.", timeout.qp ? timeout.qp->qp_num : 0, text));
    }
    finding.advice = progress.advice;
    if (&progress == &kClosed) {
      finding.facts["closed_seconds_before"] = seconds(time - *timeout.closed);
      finding.say(
          fmt::format("The connection was closed {} before.", time_text(time - *timeout.closed)));
      finding.advice = timeout.channel.protocol->remedies.ignored_disconnect;
    }
    // Only the driver's own queues show that no completion lies there unpolled.
    const bool certain =
        timeout.at_timeout.queues || (&progress != &kSendOpen && &progress != &kNoReply);
    if (!certain && &progress == &kNoReply)
      finding.say(
          timeout.awaits == Timeout::Awaits::reply
              ? "One of the command's completions is missing, and this driver does not show which."
              : "This driver does not show whether the command has left, or a reply lies "
                "unpolled.");
    if (timeout.stalled != Duration{} &&
        (&progress == &kUnacknowledged || &progress == &kNeverSent)) {
      blame_stall(finding, timeout.stalled);
    } else {
      finding.blame(std::string(progress.cause), certain);
    }

    finding.recovered = false;
    if (&progress == &kNotReaped || &progress == &kNothing)
      finding.by_network = Finding::ByNetwork::never;
    if (const SessionPtr& session = timeout.channel.session) {
      if (const auto describe = session->protocol->describe_session)
        describe(finding, conclusion.model(), *session);
      link_to(finding, *session);
      finding.links.push_back(service_link(session->service));
      if (&progress == &kNoReply) look_at_target(conclusion, finding, timeout);
      // A command that was under way when its connection was taken away gets no reply.
      const bool asked =
          (timeout.scene.in_teardown && &progress != &kClosed) || timeout.after_removal;
      finding.recovered = asked && (session->last_live > time || session->deleted);
    }
    if (&progress != &kNotReaped) return;
    for (const auto& stack : conclusion.model().watchdog.workers_between(time, time + 1s)) {
      if (stack->has_function("ib_cq_poll_work"))
        show_stack(finding, conclusion.model(),
                   fmt::format("The CQ worker {} is busy:", stack->task), *stack);
    }
  }

  static void blame_stall(Finding& finding, Duration stalled) {
    finding.facts["stalled_seconds"] = seconds(stalled);
    finding.say(
        fmt::format("The send queue has not moved for {}, and nothing was resent meanwhile.",
                    time_text(stalled)));
    finding.blame("the driver stopped sending after it had resent a lost packet.", false);
    finding.advice = "look at the driver's retry path, and at what it logged at the last resend.";
  }

  static void look_at_target(const Conclusion& conclusion, Finding& finding,
                             const TimedOut& timeout) {
    const std::string& service = timeout.channel.session->service;
    const BackingDevices& backing = conclusion.model().backing;
    const auto devices = backing.holding_io(service, timeout.time, timeout.time + 1s);
    if (!devices.empty()) {
      finding.facts["backing_device"] = devices.front().path;
      finding.blame(
          fmt::format("the target waits for its backing device {}.", backing_text(devices)), false);
      finding.advice = "look at the backing device; RDMA has done its part.";
      finding.by_network = Finding::ByNetwork::never;
    } else if (backing.serves(service)) {
      finding.advice =
          "look at the network, and at what the target did with the command. No backing device was "
          "seen to hold a request.";
    } else if (conclusion.sees_peer(timeout.qp ? timeout.qp->connection.get() : nullptr)) {
      finding.advice = "look at the target and its backing device.";
    }
  }

  static void explain_expiry(Conclusion& conclusion, const Scene& scene) {
    const LogLine& line = *scene.line;
    Finding& finding = conclusion.add(
        fmt::format("the target dropped {} {}: its keep-alive of {} s had expired",
                    scene.protocol()->session_noun, line.value("peer_id"), line.value("seconds")),
        scene);
    finding.severity = Severity::warning;
    finding.depth = Depth::aftermath;
    finding.signature = "keep-alive";
    finding.facts.update({{"command", "Keep Alive"},
                          {"cntlid", line.number("peer_id")},
                          {"keep_alive_seconds", line.number("seconds")}});
    finding.say("The host died, was cut off, or was busy with a slow teardown of its queues.");
    finding.links.push_back(peer_id_link(line.number("peer_id")));
    finding.advice = line.known_session() || conclusion.sees_peer(nullptr)
                         ? "look at the network between the host and the target."
                         : "analyze the host's log together with this one.";
  }

  StalledQueues stalls_;
  Incidents<TimedOut> timeouts_;
};

}  // namespace

RT_DEFINE_CHECK(command_timeout, CommandTimeout)

}  // namespace rdmatrace
