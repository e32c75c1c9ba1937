// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells the sorts of loss apart.
#include <fmt/format.h>
#include <algorithm>

#include "analyzers/findings/network/loss.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Ethernet without jumbo frames carries this much of RoCE, and nearly 1,500 bytes of TCP.
constexpr uint32_t kSmallPayload = 1024;

class LossStory {
 public:
  LossStory(Conclusion& conclusion, const Loss& loss) : conclusion_(conclusion), loss_(loss) {}

  void write() {
    const size_t sender = stuck_timeouts_of(1) > stuck_timeouts_of(0) ? 1 : 0;
    const uint64_t stuck = stuck_timeouts_of(0) + stuck_timeouts_of(1);
    if (stuck != 0 && stuck * 5 >= timeouts() * 4) return tell_stall(sender);
    if (loss_.by_counters && !is_confirmed()) return tell_resends_alone();
    tell_random_loss();
  }

 private:
  uint64_t stuck_timeouts_of(size_t end) const { return loss_.ends[end].stuck_timeouts; }
  uint64_t timeouts() const { return loss_.ends[0].timeouts + loss_.ends[1].timeouts; }
  uint64_t both(Counted meaning) const {
    return rise_at(loss_, 0, meaning) + rise_at(loss_, 1, meaning);
  }

  std::string name(size_t end) const {
    const LossAtEnd& one = loss_.ends[end];
    return one.address != Gid{} ? ip_text(one.address)
           : one.device         ? one.device->name
                                : "its peers";
  }

  std::string ping(size_t from, uint32_t bytes = 0) const {
    return "`" + ping_command(loss_.ends[from].address, loss_.ends[1 - from].address, bytes) + "`";
  }

  // Packets sent by one end and received by the other, in the whole of one recording.
  std::optional<std::pair<uint64_t, uint64_t>> traffic_from(size_t end) const {
    const Side* side = loss_.sides[end];
    if (side == nullptr || side != loss_.sides[1 - end]) return std::nullopt;
    const Model& model = side->model;
    const std::array devices{loss_.ends[end].device, loss_.ends[1 - end].device};
    const auto uses = model.routes.uses();
    for (const DevicePtr& device : devices) {
      const auto use = uses.find(device);
      if (use == uses.end() || use->second.remotes > 1 || device->removal) return std::nullopt;
    }
    const uint64_t sent = model.counters.sum(devices[0], Counted::sent);
    const uint64_t received = model.counters.sum(devices[1], Counted::received);
    return sent == 0 || received > sent ? std::nullopt : std::optional(std::pair(sent, received));
  }

  uint64_t missing_from(size_t end) const {
    const auto traffic = traffic_from(end);
    return traffic ? traffic->first - traffic->second : 0;
  }

  // A gap shows that something before it was lost, and a duplicate that its answer was.
  uint64_t signs_from(size_t end) const {
    const LossAtEnd& own = loss_.ends[end];
    return std::max({loss_.ends[1 - end].gaps, rise_at(loss_, end, Counted::gap_reported),
                     own.overtaken ? own.quick_resends : 0}) +
           rise_at(loss_, end, Counted::duplicate);
  }

  // Resends alone may have been for a peer that was gone, and so may packets that are missing.
  bool is_confirmed() const {
    if (signs_from(0) + signs_from(1) != 0) return true;
    if (timeouts() == 0) return both(Counted::resent_early) != 0;
    const auto uses = conclusion_.model().routes.uses();
    return missing_from(0) + missing_from(1) != 0 &&
           std::none_of(loss_.ends.begin(), loss_.ends.end(), [&](const LossAtEnd& end) {
             return end.timeouts != 0 && uses.contains(end.device) &&
                    uses.at(end.device).outlived_peer;
           });
  }

  // The end whose packets were lost; nothing if that is unknown, or both.
  std::optional<size_t> losing_end() const {
    std::array weights{signs_from(0), signs_from(1)};
    if (weights[0] + weights[1] == 0) weights = {missing_from(0), missing_from(1)};
    for (const size_t end : {0, 1}) {
      if (weights[end] > 4 * weights[1 - end]) return end;
    }
    return std::nullopt;
  }

  Finding& add(std::string title, std::string_view sort) {
    const Model& model = conclusion_.model();
    Finding& finding = conclusion_.add(std::move(title), loss_.begin, loss_.last);
    // Both ends' traces give the same times, and one finding must be the earlier.
    if (loss_.sides[0] != nullptr && &loss_.sides[0]->model != &model) finding.begin += 1ns;
    finding.depth = Depth::loss;
    finding.by_network = Finding::ByNetwork::outage;
    finding.stands_in = true;
    finding.weight = static_cast<int64_t>(timeouts());
    finding.signature = fmt::format("{} {} {}", sort, name(0), name(1));
    finding.facts = {{"sort", sort},
                     {"timeouts", timeouts()},
                     {"ends", Value::array()},
                     {"seen_by", loss_.by_counters ? "counters" : "probes"}};
    for (const auto& [serial, user] : loss_.qps) {
      link_to(finding, *user.first, *user.second);
      if (const ChannelPtr& channel = user.first->channel; channel && channel->session)
        finding.links.push_back(peer_id_link(channel->session->peer_id));
    }
    // Others who use the port are not hit.
    std::erase_if(finding.links, [&](const Link& link) { return link.to == Link::To::port; });
    for (const size_t index : {0, 1}) {
      const LossAtEnd& end = loss_.ends[index];
      if (end.address != Gid{}) finding.links.push_back(address_link(end.address));
      if (!end.device) continue;
      if (loss_.by_counters && &loss_.sides[index]->model == &model) {
        finding.links.push_back(device_link(end.device->name));
        for (const uint32_t port : {0, 1, 2})
          finding.links.push_back(port_link(end.device->name, port));
      }
      finding.facts["ends"].push_back(
          {{"device", end.device->name},
           {"address", end.address == Gid{} ? Value() : Value(name(index))},
           {"timeouts", end.timeouts},
           {"quick_resends", end.quick_resends},
           {"gaps", end.gaps},
           {"duplicates", rise_at(loss_, index, Counted::duplicate)}});
    }
    return finding;
  }

  void show_ends(Finding& finding) const {
    for (const size_t index : {0, 1}) {
      const LossAtEnd& end = loss_.ends[index];
      if (!end.device) continue;
      const uint64_t resends = end.timeouts + end.quick_resends;
      const uint64_t duplicates = rise_at(loss_, index, Counted::duplicate);
      finding.say(fmt::format(
          "{}{} resent {}{}{}{}{}.", loss_.sides[index]->label, end.device->name,
          counted(resends, "time"),
          end.packets > resends ? " in " + counted(end.packets, "packet") : "",
          end.timeouts == 0 ? ""
                            : fmt::format(", {} of them after a timeout", grouped(end.timeouts)),
          end.device->is_iwarp() ? "" : "; it saw " + counted(end.gaps, "gap"),
          duplicates == 0 ? "" : " and " + counted(duplicates, "duplicate")));
    }
    if (!conclusion_.model().counters.are_sampled())
      finding.say(
          "The counters were read only at the start and the end, so they do not tell when.");
  }

  void show_cost(Finding& finding) const {
    if (loss_.stalled == 0s) return;
    finding.facts["stalled_seconds"] = seconds(loss_.stalled);
    finding.say(fmt::format("From {}, some request waited for a resend for {} of {}.",
                            when_text(conclusion_.model(), loss_.begin), time_text(loss_.stalled),
                            time_text(std::max(loss_.stalled, loss_.last - loss_.begin))));
  }

  void tell_random_loss() {
    const std::optional<size_t> from = losing_end();
    Finding& finding =
        add(from ? fmt::format("packets from {} to {} were lost", name(*from), name(1 - *from))
                 : fmt::format("packets between {} and {} were lost", name(0), name(1)),
            "loss");
    if (from) finding.facts.update({{"from", name(*from)}, {"to", name(1 - *from)}});
    // A machine that pauses causes one timeout too.
    const bool stalled =
        loss_.by_counters ? timeouts() >= 3 : timeouts() >= 2 && loss_.stalled >= 1s;
    const bool lasting =
        stalled && (loss_.by_counters || loss_.stalled * 2 >= loss_.last - loss_.begin);
    finding.severity = Severity::warning;
    if (!stalled) finding.standing = Finding::Standing::else_recovered;
    // A command that it has caught times out 30 s later, by the protocols' defaults.
    finding.reach = 32s;
    if (!lasting) std::tie(finding.depth, finding.reach) = std::pair(Depth::resend, 1s);
    show_ends(finding);
    const auto traffic = from ? traffic_from(*from) : std::nullopt;
    if (traffic && traffic->first != traffic->second) {
      const double share =
          1 - static_cast<double>(traffic->second) / static_cast<double>(traffic->first);
      finding.facts.update({{"sent", traffic->first}, {"received", traffic->second}});
      finding.say(fmt::format(
          "In the whole recording {} sent {}, and {} arrived: {:.1f}% are missing.", name(*from),
          counted(traffic->first, "packet"), grouped(traffic->second), share * 100));
    }
    show_cost(finding);
    blame_loss(finding, from.value_or(0), traffic && traffic->second * 2 < traffic->first);
    conclusion_.quote_log(finding);
  }

  void blame_loss(Finding& finding, size_t from, bool most_are_lost) const {
    const uint32_t mtu = loss_.ends[from].interface_mtu;
    if (const uint64_t notices = both(Counted::congestion)) {
      finding.facts.update({{"sort", "congestion"}, {"congestion_notices", notices}});
      finding.blame(fmt::format("congestion: the adapters counted {} meanwhile.",
                                counted(notices, "congestion notice")),
                    false);
      finding.advice =
          "`ethtool -S` on both ends shows pause frames and discards; check PFC and ECN on the "
          "switches.";
    } else if (most_are_lost) {
      finding.blame("a hop drops all of them, or the large ones.", false);
      finding.advice = fmt::format("{}, then {}.", ping(from), ping(from, mtu));
    } else {
      const bool confirmed = signs_from(0) + signs_from(1) != 0;
      finding.blame(confirmed ? "the network between the two drops packets."
                              : "the network between the two dropped packets, or held them up.",
                    confirmed && !loss_.by_counters);
      finding.advice = fmt::format(
          "{} with -f -c 10000 measures the loss; `ethtool -S` on each hop shows who drops.",
          ping(from));
    }
  }

  void tell_resends_alone() {
    if (timeouts() == 0 || both(Counted::no_receive) != 0) return;
    const size_t sender = loss_.ends[1].timeouts > loss_.ends[0].timeouts ? 1 : 0;
    Finding* finding = add_silence(sender, "");
    finding->unplaced = true;
    if (timeouts() < 3) finding->standing = Finding::Standing::else_recovered;
  }

  // From one end, a dead peer looks the same. So any other finding on those QPs says more.
  Finding* add_silence(size_t sender, const std::string& how_long) {
    conclusion_.cannot_tell("a peer did not answer, and no trace shows whether it was there");
    Finding& finding = add(fmt::format("what {} sent to {} was not acknowledged{}", name(sender),
                                       name(1 - sender), how_long),
                           "no-answer");
    finding.severity = Severity::warning;
    finding.depth = Depth::unexplained;
    finding.as_effect = Finding::AsEffect::remark;
    finding.stands_in = false;
    finding.end += 1min;
    show_ends(finding);
    finding.say("Either a hop drops the packets, or the peer or its QP is gone.");
    finding.advice = fmt::format("{}, then {}; if both pass, record the peer too.", ping(sender),
                                 ping(sender, loss_.ends[sender].interface_mtu));
    return &finding;
  }

  // Nothing if no trace tells.
  std::optional<bool> was_peer_there(size_t sender) const {
    const Stall& stall = *loss_.ends[sender].longest;
    const Side& own = *loss_.sides[sender];
    const Side* other = loss_.sides[1 - sender];
    if (other == &own || stall.overtaken) return true;
    const ConnectionPtr& connection = stall.qp->connection;
    if (const auto until = other != nullptr && connection
                               ? other->model.routes.served_until(connection->identity())
                               : std::nullopt)
      return *until - other->shift >= stall.begin - own.shift + (stall.last - stall.begin) / 2;
    // The resends have stopped, and the QP has lived on.
    const Time served = stall.life == stall.qp->life
                            ? end_of_service(*stall.qp).value_or(own.model.feed.now())
                            : stall.last;
    return served - stall.last > 2 * (stall.last - stall.begin) ? std::optional(true)
                                                                : std::nullopt;
  }

  void tell_stall(size_t sender) {
    const LossAtEnd& end = loss_.ends[sender];
    const Stall& stall = *end.longest;
    const Duration shift = loss_.sides[sender]->shift;
    // Only up to the last resend but one: when the way is free again, a gap shows too.
    const Time until = stall.last - shift - (stall.last - stall.begin) / stall.timeouts;
    const bool small_pass = stall.overtaken || (until - (stall.begin - shift) > 2s &&
                                                rise_at(loss_, sender, Counted::gap_reported,
                                                        stall.begin - shift, until - 2s) != 0);
    const std::optional<bool> peer_there = small_pass ? true : was_peer_there(sender);
    if (peer_there == false || rise_at(loss_, sender, Counted::no_receive) != 0) return;
    // Each resend that arrives again is a duplicate. Then it is the answers that are lost.
    const bool arrive = rise_at(loss_, 1 - sender, Counted::duplicate) * 2 >= stall.timeouts;
    const size_t from = arrive || (stall.is_read && small_pass) ? 1 - sender : sender;
    const bool leg_known = loss_.ends[1 - sender].device && !end.device->is_iwarp();
    const bool large =
        end.smallest_stuck > kSmallPayload && (!leg_known || stall.is_read == arrive);
    const uint32_t bytes = stall.payload + kRoceHeaders;
    const auto too_small =
        std::find_if(loss_.ends.begin(), loss_.ends.end(), [&](const LossAtEnd& one) {
          return large && one.interface_mtu != 0 && one.interface_mtu < bytes &&
                 !one.device->is_iwarp();
        });
    const std::string how_long = " for " + time_text(stall.last - stall.begin);
    Finding* finding = nullptr;
    if (too_small != loss_.ends.end()) {
      finding = &add(
          fmt::format("packets from {} are too large for {}", name(from), too_small->device->name),
          "mtu-mismatch");
      show_stall(*finding, sender);
      blame_mtus(*finding, "the interface of " + too_small->device->name, too_small->interface_mtu,
                 ping(from, bytes));
    } else if (large && small_pass) {
      finding =
          &add(fmt::format("large packets from {} do not reach {}", name(from), name(1 - from)),
               "large-packets");
      show_stall(*finding, sender);
      finding->say("Smaller packets got through meanwhile.");
      finding->blame("a hop between them carries no jumbo frames.", false);
      finding->advice = ping(from, bytes) + ".";
    } else if (peer_there) {
      finding =
          &add(fmt::format("{} got no answer from {}{}", name(sender), name(1 - sender), how_long),
               "black-hole");
      show_stall(*finding, sender);
      finding->blame(
          fmt::format("the peer's QP was there, so a hop dropped {} {}.",
                      large ? "all packets, or the large ones," : "the packets",
                      leg_known ? "on their way to " + name(1 - from) : "or their answers"),
          false);
      finding->advice =
          fmt::format("{}{}. If that passes, look for a firewall on {}.", ping(sender),
                      large ? ", then " + ping(sender, bytes) : "",
                      end.device->is_iwarp() ? "the connection's TCP port" : "UDP port 4791");
    } else {
      finding = add_silence(sender, how_long);
    }
    finding->facts.update(
        {{"from", name(from)}, {"to", name(1 - from)}, {"payload", stall.payload}});
    add_qp_facts(finding->facts, *stall.qp);
    conclusion_.quote_log(*finding);
  }

  void show_stall(Finding& finding, size_t sender) const {
    const Stall& stall = *loss_.ends[sender].longest;
    finding.say(fmt::format("{}{} {} a packet of {} {} in vain.", loss_.sides[sender]->label,
                            qp_text(*stall.qp), stall.is_read ? "asked for" : "resent",
                            counted(stall.payload, "byte"), counted(stall.timeouts, "time")));
    show_path(finding, *stall.qp, *stall.life);
    show_ends(finding);
    show_cost(finding);
    finding.caused_by = stall.begin - loss_.sides[sender]->shift + 1s;
    // TCP waits ever longer, and a protocol's own timeout may come well after the last resend.
    finding.reach = std::clamp<Duration>(stall.last - stall.begin, 10s, 2min);
  }

  Conclusion& conclusion_;
  const Loss& loss_;
};

}  // namespace

void explain_loss(Conclusion& conclusion, const Loss& loss) { LossStory(conclusion, loss).write(); }

}  // namespace rdmatrace
