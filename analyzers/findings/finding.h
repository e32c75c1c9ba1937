// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/value.h"
#include "traces/events/event.h"

namespace rdmatrace {

enum class Severity { error, warning };

// One paragraph of a finding's explanation.
struct Detail {
  enum class Style { fact, timed, cause, likely_cause, frame };
  Style style;
  std::string text;
  Duration time{};
};

// Something that two findings can have in common.
struct Link {
  enum class To {
    // The same in the traces of both ends.
    connection,
    qp_pair,
    peer_id,
    address,  // only the network leads to those who talk to it
    service,
    // Within one trace.
    qp,
    session,
    consumer,
    episode,  // of its log
    // Many findings are near one of these by chance, so only an adapter's fault leads to them.
    device,
    port,
    thread,
    machine,  // a line does not say whom it has hit
  };
  To to;
  uint64_t id;
  auto operator<=>(const Link&) const = default;
};

// How far from a cause a finding is. It goes under a linked, earlier finding that is nearer.
enum class Depth {
  death,
  adapter,
  link,
  loss,
  resend,  // too brief to explain a timeout
  // Only one of the above can explain it.
  cause,
  first_error,
  qp_event,
  answer_of_peer,
  echo,  // an event that only says what a completion says better
  timeout,
  failed_connect,
  aftermath,
  unexplained
};

// One run of a test.
struct RunId {
  size_t trace;
  size_t index;
  auto operator<=>(const RunId&) const = default;
};
constexpr RunId kOutsideTests{SIZE_MAX, 0};

struct Sighting {
  std::string test;
  std::string variant;
  uint64_t count = 0;
};

struct Finding {
  // A finding that rests on probes may quote the log too.
  enum class Source { probes, log_beside_probes, log };
  // How it shows when it goes under a cause.
  enum class AsEffect { consequence, remark, nothing };
  // Whether it is a fault by itself, or only by what went under it. If that did no harm, it is
  // recovered. The last three differ in what it is when nothing went under it. One that is excused
  // was wanted, and is recovered with all that it led to.
  enum class Standing { always, excused, else_found, else_recovered, else_nothing };
  // What trouble of the network would explain it. If unsaid, any that lasts explains a timeout and
  // what comes of one.
  enum class ByNetwork { unsaid, never, outage, any };

  std::string kind;
  Severity severity = Severity::error;
  std::string title;
  uint64_t count = 1;
  std::vector<std::string> tests;
  Value facts = Value::object();
  std::vector<Detail> details;
  std::vector<std::string> consequences;
  std::vector<std::string> evidence;
  std::string advice;
  bool recovered = false;
  bool known = false;  // to the baseline
  std::map<RunId, Sighting> runs;
  std::set<std::string> consequence_kinds;
  Source source = Source::probes;

  // For folding.
  size_t trace = 0;
  Time begin{};
  Time end{};
  // When each repeat happened, the one that is shown first. Empty if it has no repeats.
  std::vector<std::pair<Time, Time>> moments;
  // The times whose events it rests on, those of the repeat that is shown first.
  std::vector<std::pair<Time, Time>> spans;
  Time born{};  // of its objects
  RunId run = kOutsideTests;
  Depth depth = Depth::cause;
  std::vector<Link> links;
  Duration reach = std::chrono::seconds(10);  // how long after `end` it can still have effects
  Time caused_by = Time::max();  // at the latest; what begins after it has not brought it about
  bool is_wait = false;          // it acts only by lasting, so not on what came as it began
  std::string signature;         // the same in repeats, and in other traces
  int64_t weight = 0;            // the heaviest repeat, or else the first, is shown
  std::string as_consequence;    // if the title will not do there

  AsEffect as_effect = AsEffect::consequence;
  bool unplaced = false;  // its objects are unknown, so any finding of that moment may be its cause
  std::string reset_command;           // that makes it happen again
  std::vector<std::string> aftermath;  // consequences that are told only if it stays a finding
  Standing standing = Standing::always;
  ByNetwork by_network = ByNetwork::unsaid;
  // Its kind is newer than some of its effects', and answers for them to flags and baselines.
  bool stands_in = false;
  std::set<std::pair<std::string, std::string>> stands_for;  // kinds and signatures

  // Its own kind, and those that it answers for.
  std::set<std::string> kinds() const {
    std::set<std::string> all{kind};
    for (const auto& [other, unused] : stands_for) all.insert(other);
    return all;
  }

  // The first of that sort; null if there is none.
  const Link* link_of(Link::To to) const {
    for (const Link& link : links) {
      if (link.to == to) return &link;
    }
    return nullptr;
  }
  void say(std::string text) { details.push_back({Detail::Style::fact, std::move(text)}); }
  void blame(std::string text, bool certain = true) {
    details.push_back(
        {certain ? Detail::Style::cause : Detail::Style::likely_cause, std::move(text)});
  }
};

}  // namespace rdmatrace
