// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/failed_connect.h"

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"
#include "rdma/reject_reasons.h"

namespace rdmatrace {
namespace {

using Stage = FailedConnect::Stage;

FailedConnect logged_failure(const Episode& episode, const LogLine& line) {
  using Kind = Message::Kind;
  const Scene scene = scene_at(episode, line);
  FailedConnect failure{Stage::unknown, scene, static_cast<int>(line.number("result")),
                        scene.protocol()};
  if (line.kind == Kind::listen_failed) {
    failure.stage = Stage::listen;
  } else if (line.kind == Kind::rejected) {
    failure.stage = Stage::rejected;
    failure.status = static_cast<int>(line.number("status"));
    if (line.number("reason") != 0)
      failure.reject = failure.protocol->explain_reject(line.number("reason"));
  } else if (line.kind == Kind::connect_refused || line.has("qid")) {
    failure.stage = Stage::above_rdma;
    const LogLine* last = episode.first({Kind::connect_failed});
    if (last != nullptr && last->time >= line.time)
      failure.status = static_cast<int>(last->number("result"));
    if (line.has("why")) failure.why = ": " + line.value("why");
    if (line.has("field"))
      failure.why += ", about " + line.value("field").substr(0, line.value("field").find(':'));
  } else if (is_any(line, {Kind::cm_failed, Kind::connect_failed})) {
    const std::string stage = line.value("stage");
    failure.passed_on = true;
    // An iWARP driver learns of a refusal within the call.
    failure.stage = failure.status == kernel::kEconnrefused ? Stage::rejected
                    : stage == "address" || (stage.empty() && failure.status == kernel::kEnodev)
                        ? Stage::address
                    : stage == "route" ? Stage::route
                    : stage == "handshake" || failure.status == kernel::kEtimedout
                        ? Stage::handshake
                        : Stage::unknown;
  } else {
    failure.stage = Stage::refused_here;
    if (line.has("step"))
      failure.why = line.value("step") + " failed: " + errno_text(failure.status);
    else
      failure.why = line.kind == Kind::target_refused
                        ? line.value("why")
                        : "its queue could not be set up: " + errno_text(failure.status);
  }
  return failure;
}

std::string rejection_text(const FailedConnect& failure) {
  if (failure.passed_on) return "rejected with " + errno_text(failure.status);
  std::vector<std::string> reasons;
  if (failure.status != 0)
    reasons.push_back(
        fmt::format("status {} ({})", failure.status, reject_reason_text(failure.status)));
  if (const auto& reject = failure.reject)
    reasons.push_back(
        fmt::format("{} status {} ({})", reject->protocol, reject->number, reject->text));
  return reasons.empty() ? "rejected" : fmt::format("rejected with {}", fmt::join(reasons, ", "));
}

// Baselines hold these words, as a part of the signature.
std::string problem_text(const FailedConnect& failure) {
  const std::string result = result_text(failure.protocol, failure.status);
  const std::string status = failure.status == 0 ? "" : ": " + result;
  const bool timed_out = failure.status == kernel::kEtimedout;
  switch (failure.stage) {
    case Stage::address:
      return (failure.status == kernel::kEnodev ? "no RDMA device serves the route to that address"
                                                : "the address could not be resolved") +
             status;
    case Stage::route: return "no route was found" + status;
    case Stage::handshake:
    case Stage::unknown:
      if (!failure.step.empty())
        return fmt::format("{} with {}{}", failure.step, result,
                           timed_out ? ": the peer did not answer" : "");
      return (timed_out ? "the address did not resolve in time, or the peer did not answer"
                        : "the RDMA connection could not be set up") +
             status;
    case Stage::rejected:
    case Stage::refused_here: return failure.why.empty() ? rejection_text(failure) : failure.why;
    case Stage::local_setup: return "setting up the queue on this machine failed with " + result;
    case Stage::above_rdma:
      if (!failure.step.empty())
        return fmt::format("RDMA connected, and the failure lies above it: {} returned {}",
                           failure.step, result);
      return fmt::format("RDMA connected, and the {} failed",
                         failure.protocol != nullptr ? failure.protocol->login_noun : "login") +
             (failure.status == 0 ? "" : " with " + result) + failure.why;
    case Stage::listen:
      return (failure.status == kernel::kEaddrinuse      ? "the port is taken"
              : failure.status == kernel::kEnodev        ? "no RDMA device has that address"
              : failure.status == kernel::kEaddrnotavail ? "this machine does not have that address"
                                                         : "the listener could not be set up") +
             status;
  }
  return "";
}

// What the status of a failed address resolution tells; false if nothing.
bool explain_address(Finding& finding, const FailedConnect& failure) {
  if (failure.stage != Stage::address) return false;
  const std::string peer = failure.connection ? ip_text(failure.connection->remote.ip) : "ADDRESS";
  const auto tell = [&](std::string_view reason, std::string_view cause, std::string advice) {
    finding.facts["reason"] = reason;
    finding.blame(fmt::format("{}: {}.", cause, errno_text(failure.status)));
    finding.advice = std::move(advice);
    return true;
  };
  if (failure.status == kernel::kEnetunreach || failure.status == kernel::kEhostunreach)
    return tell("no-route", "this machine has no route to that address",
                fmt::format("`ip route get {}`.", peer));
  if (failure.status == kernel::kEtimedout)
    return tell(
        "no-neighbour", "neither that address nor a router on the way to it answered ARP",
        fmt::format(
            "check the address and the VLAN; after `ping {}`, `ip neigh` shows who is silent.",
            peer));
  return failure.status == kernel::kEaddrnotavail &&
         tell("no-source", "the source address is not this machine's",
              "`ip address` lists those that are.");
}

bool is_local_error(int status) {
  static const std::set<std::string> names{"ENOMEM", "EFAULT", "EINVAL", "EOPNOTSUPP",
                                           "EAGAIN", "ENOSPC", "EPERM"};
  return names.contains(errno_name(status));
}

// A log may be of any transport.
bool is_known_as_rdma(const Conclusion& conclusion, const Scene& scene) {
  return !scene.is_logged() ||
         (conclusion.names_rdma() && !scene.episode->has({Message::Kind::other_transport}));
}

bool explain_logged_login(Finding& finding, const FailedConnect& failure) {
  return failure.scene.is_logged() && failure.stage == Stage::above_rdma &&
         failure.protocol != nullptr && failure.protocol->explain_logged_login != nullptr &&
         failure.protocol->explain_logged_login(finding, *failure.scene.episode, failure.status);
}

std::string listen_advice(int status) {
  if (status == kernel::kEaddrinuse)
    return "another port, or end its holder: `rdma resource show cm_id` lists the listeners. On "
           "iWARP, TCP's own ports count too (`ss -ltnp`).";
  return "check the address, and with `rdma link` that its interface has an RDMA device; `rdma "
         "link add` makes a software one.";
}

std::string connect_advice(const Conclusion& conclusion, const FailedConnect& failure) {
  const bool logged = failure.scene.is_logged();
  switch (failure.stage) {
    case Stage::listen: return listen_advice(failure.status);
    case Stage::address:
      return "check with `rdma link` that the interface towards that address has an RDMA device.";
    case Stage::above_rdma:
      return std::string(failure.protocol != nullptr ? failure.protocol->remedies.refused_login
                                                     : "");
    case Stage::local_setup: return "`rdmatrace dump` shows the first call that failed.";
    case Stage::refused_here:
      if (logged && failure.status == kernel::kEnomem && failure.protocol != nullptr &&
          !failure.protocol->remedies.target_without_resources.empty())
        return std::string(failure.protocol->remedies.target_without_resources);
      return fmt::format("look at {}; the peer was told no more than this.",
                         logged ? "the target's settings" : "this machine's kernel log");
    default: break;
  }
  if (failure.status == kernel::kNoListener || failure.status == kernel::kEconnrefused)
    return "check that the target listens on that address and port.";
  if (const ConnectionPtr& tried = failure.connection;
      tried && failure.status == kernel::kEconnreset && !tried->paired && tried->device &&
      tried->device->is_iwarp() && is_ipv4(tried->remote.ip))
    return "connect over IPv6: a listener on all IPv6 addresses takes IPv4's TCP connections too, "
           "and the kernel then drops them. Otherwise record the peer too.";
  if (logged && failure.status == kernel::kEtimedout)
    return "check the address, and the network between the two.";
  if (logged && failure.stage == Stage::unknown && is_local_error(failure.status))
    return "look at this machine's driver and its lines just before; the peer has no part in it.";
  if (logged) return "analyze the peer's log together with this one.";
  if (conclusion.sees_peer(failure.connection.get()))
    return "look at the target's settings, and at what its kernel log says of that moment.";
  return "record the peer too, and analyze both traces together.";
}

std::string connect_title(const FailedConnect& failure) {
  if (failure.scene.is_logged()) {
    const LogLine& line = *failure.scene.line;
    if (failure.stage == Stage::listen)
      return place_text(failure.scene) + " could not listen" +
             (line.has("address") ? " on " + line.value("address") : "");
    return failure.stage == Stage::refused_here
               ? place_text(failure.scene) + " rejected a connection"
               : failure.scene.episode->subject + " could not connect";
  }
  const Connection& connection = *failure.connection;
  const std::string owner = owner_text(connection.owner);
  if (failure.stage == Stage::listen)
    return fmt::format("{} could not listen on {}", owner, endpoint_text(connection.local));
  if (failure.stage == Stage::refused_here)
    return fmt::format("{} rejected a connection from {}", owner, endpoint_text(connection.remote));
  return fmt::format("{} could not connect to {}",
                     connection.channel ? channel_text(*connection.channel) : owner,
                     endpoint_text(connection.remote));
}

void describe_attempt(Finding& finding, const FailedConnect& failure) {
  const Operation& attempt = *failure.attempt;
  if (const SessionPtr& session = attempt.session) {
    const Time time = failure.scene.time;
    finding.born = session->born;
    link_to(finding, *session);
    const bool by_itself = attempt.kind != Operation::Kind::connect;
    // A target that is back, and refuses for good, is why the session goes.
    const auto forbids_retry = session->protocol->forbids_retry;
    const bool given_up = failure.stage == Stage::above_rdma && forbids_retry != nullptr &&
                          forbids_retry(failure.status);
    const bool asked =
        session->deleted && (session->deleted < time || (!given_up && failure.after_removal));
    if (by_itself && given_up && session->deleted > time)
      finding.consequences.push_back(session->name +
                                     " was removed, since the target said not to retry");
    finding.recovered |= by_itself && (session->last_live > time || asked);
  }
  if (attempt.result < 0 &&
      (attempt.protocol == nullptr || !attempt.protocol->logs_in_from_user_space))
    finding.consequences.push_back(
        fmt::format("the {} failed with {}", operation_text(attempt), errno_text(attempt.result)));
}

void describe_connection(Finding& finding, const FailedConnect& failure,
                         const std::string& problem) {
  const Connection& connection = *failure.connection;
  if (failure.stage == Stage::refused_here) finding.begin -= Duration(1);
  finding.signature = fmt::format("{} {} {} {}", connection.owner.name,
                                  ip_text(connection.remote.ip), failure.step, problem);
  link_to(finding, connection);
  finding.links.push_back(consumer_link(connection.owner));
  finding.facts.update(
      {{"step", failure.step}, {"owner", connection.owner.name}, {"pid", connection.owner.pid}});
  if (failure.stage == Stage::listen) {
    finding.facts["local"] = endpoint_text(connection.local);
  } else {
    finding.facts["remote"] = endpoint_text(connection.remote);
  }
  if (connection.device) finding.facts["device"] = connection.device->name;
  if (connection.channel) finding.facts["queue"] = connection.channel->number;
  if (failure.attempt) describe_attempt(finding, failure);
}

void describe_lines(Finding& finding, const FailedConnect& failure) {
  const LogLine& line = *failure.scene.line;
  const Episode& episode = *failure.scene.episode;
  const LogLine* refusal = episode.first({Message::Kind::target_refused});
  if (refusal != nullptr && refusal != &line)
    finding.say("The target says: " + refusal->value("why") + ".");
  if (line.has("forgotten")) finding.facts["session_forgotten"] = true;
  // The target complains of a value that no host sends.
  if (line.has("garbled")) {
    finding.blame(fmt::format("the target read other data than the host sent. {}",
                              failure.protocol->remedies.garbled_login_cause),
                  false);
    finding.advice = failure.protocol->remedies.garbled_login;
  }
  // Somebody may have taken the target away on purpose.
  if (episode.has({Message::Kind::reconnecting}) && episode.end != Episode::End::given_up)
    finding.severity = Severity::warning;
}

}  // namespace

std::vector<FailedConnect> logged_connect_failures(const Episode& episode) {
  using Kind = Message::Kind;
  std::vector<FailedConnect> failures;
  bool told = false;
  for (const LogLine* line : episode.lines) {
    told &= line->kind != Kind::reconnecting;
    const bool fails = episode.subject.empty()
                           ? is_any(*line, {Kind::target_refused, Kind::target_failed,
                                            Kind::target_step_failed, Kind::listen_failed})
                           : is_any(*line, {Kind::rejected, Kind::cm_failed, Kind::connect_refused,
                                            Kind::connect_failed});
    // This side's own pool failed; the aftermath says so.
    told |= line->kind == Kind::pool_failed && line->value("side") != "target";
    if (fails && !std::exchange(told, true)) failures.push_back(logged_failure(episode, *line));
  }
  return failures;
}

void explain_connect(Conclusion& conclusion, const FailedConnect& failure) {
  constexpr std::array kStages{"address",    "route",         "handshake",
                               "rejected",   "rejected-here", "local-setup",
                               "above-rdma", "listen",        "unknown"};
  const std::string problem = problem_text(failure);
  Finding& finding = conclusion.add(connect_title(failure), failure.scene);
  finding.depth = Depth::failed_connect;
  finding.links.push_back(kAnyFailedConnect);
  finding.recovered |= failure.made_up_for;
  constexpr std::string_view kConnected = "RDMA connected, and ";
  const bool overclaims =
      problem.starts_with(kConnected) && !is_known_as_rdma(conclusion, failure.scene);
  const std::string told = problem.substr(overclaims ? kConnected.size() : 0);
  finding.as_consequence = finding.title + ": " + told;
  // Somebody has pressed Ctrl-C.
  if (failure.status == kernel::kErestartsys) {
    finding.title += ": it was interrupted by a signal";
    finding.recovered = true;
  }
  finding.facts["stage"] = kStages.at(static_cast<size_t>(failure.stage));
  if (failure.status < 0) {
    finding.facts["errno"] = errno_name(failure.status);
  } else if (failure.status > 0 || failure.connection) {
    finding.facts["status"] = failure.status;
  }
  if (failure.reject) {
    finding.facts[std::string(failure.reject->protocol) + "_status"] = failure.reject->status;
    finding.facts["consumer_reason"] = failure.reject->text;
    finding.facts["refused_for"] = failure.reject->for_lack_of_resources ? "resources" : "request";
  }
  if (!explain_address(finding, failure) && !explain_logged_login(finding, failure)) {
    finding.blame(told + ".");
    finding.advice = connect_advice(conclusion, failure);
  }
  // A refusal has come through.
  if (failure.stage == Stage::rejected || failure.stage == Stage::refused_here)
    finding.by_network = Finding::ByNetwork::outage;
  if (failure.connection) {
    describe_connection(finding, failure, problem);
  } else {
    finding.signature = "logged " + problem;
    describe_lines(finding, failure);
  }
  conclusion.quote_log(finding);
}

}  // namespace rdmatrace
