// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/relating/folding.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace rdmatrace {
namespace {

constexpr size_t kMaxTold = 12;

void append_new(std::vector<std::string>& to, const std::vector<std::string>& from, size_t limit) {
  for (const std::string& text : from) {
    if (to.size() < limit && std::find(to.begin(), to.end(), text) == to.end()) to.push_back(text);
  }
}

void append_spans(Finding& to, const Finding& from) {
  constexpr size_t kMaxSpans = 256;
  for (const auto& span : from.spans) {
    if (to.spans.size() < kMaxSpans) to.spans.push_back(span);
  }
}

bool is_of_network(Depth depth) { return depth >= Depth::link && depth <= Depth::resend; }

bool may_follow_from_network(Depth cause, const Finding& effect) {
  switch (effect.by_network) {
    case Finding::ByNetwork::unsaid:
      return effect.depth >= Depth::timeout && cause != Depth::resend;
    case Finding::ByNetwork::outage: return cause == Depth::link;
    default: return effect.by_network == Finding::ByNetwork::any;
  }
}

// One failed command does not hit the others who use the device.
bool can_act_through(Depth depth, Link::To link) {
  switch (link) {
    case Link::To::device: return depth == Depth::death;
    case Link::To::address:
    case Link::To::port: return is_of_network(depth);
    case Link::To::thread:
    case Link::To::machine: return depth < Depth::cause;
    default: return true;
  }
}

class Folder {
 public:
  Folder(std::vector<Finding> findings, std::span<const Clock> clocks)
      : findings_(std::move(findings)), clocks_(clocks) {
    for (Finding& finding : findings_)
      finding.spans.emplace(finding.spans.begin(), finding.begin, finding.end);
    std::stable_sort(findings_.begin(), findings_.end(), [&](const Finding& a, const Finding& b) {
      return std::pair(clocks_[a.trace].base, begin_of(a)) <
             std::pair(clocks_[b.trace].base, begin_of(b));
    });
    for (size_t i = 0; i < findings_.size(); ++i) {
      const Finding& finding = findings_[i];
      for (const Link& link : finding.links) {
        if (can_act_through(finding.depth, link.to)) offer(key_of(finding, link), i, finding.reach);
      }
      if (finding.depth != Depth::unexplained && finding.depth != Depth::resend &&
          finding.standing != Finding::Standing::else_nothing)
        offer(moment_of(finding), i, std::min<Duration>(finding.reach, kMoment));
    }
  }

  std::vector<Finding> fold() {
    std::vector<size_t> causes(findings_.size());
    std::vector<std::optional<bool>> did_harm(findings_.size());  // nothing without effects
    for (size_t i = 0; i < findings_.size(); ++i) causes[i] = cause_of(i);
    for (size_t i = 0; i < findings_.size(); ++i) {
      size_t root = i;
      while (causes[root] != root) root = causes[root];
      if (root == i) continue;
      put_under(findings_[root], findings_[i]);
      did_harm[root] = did_harm[root].value_or(false) || !findings_[i].recovered;
    }
    std::vector<Finding> roots;
    for (size_t i = 0; i < findings_.size(); ++i) {
      if (causes[i] == i && settle(findings_[i], did_harm[i]))
        roots.push_back(std::move(findings_[i]));
    }
    return roots;
  }

 private:
  using Key = std::pair<size_t, Link>;
  // Findings that explain the same effects but for their times, in the order of their beginnings.
  using Sort = std::tuple<Depth, std::string_view, size_t, bool>;
  struct Offer {
    size_t finding;
    Time until;         // it can have effects
    Time latest_until;  // of this and all earlier ones
  };

  static constexpr Duration kAtOnce = std::chrono::milliseconds(100);
  static constexpr Duration kMoment = std::chrono::seconds(2);
  // No episode begins at that time.
  static Key moment_of(const Finding& finding) {
    return {finding.trace, {Link::To::episode, UINT64_MAX}};
  }

  void offer(const Key& key, size_t index, Duration reach) {
    const Finding& finding = findings_[index];
    std::vector<Offer>& offers =
        offers_[key][{finding.depth, finding.kind, finding.trace, finding.recovered}];
    const Time until = end_of(finding) + reach;
    offers.push_back(
        {index, until, offers.empty() ? until : std::max(until, offers.back().latest_until)});
  }

  Time begin_of(const Finding& finding) const {
    return finding.begin + clocks_[finding.trace].offset;
  }
  Time end_of(const Finding& finding) const { return finding.end + clocks_[finding.trace].offset; }

  Key key_of(const Finding& finding, const Link& link) const {
    return {link.to <= Link::To::service ? clocks_[finding.trace].base : finding.trace, link};
  }

  // False if there is nothing to tell.
  static bool settle(Finding& finding, std::optional<bool> did_harm) {
    using Standing = Finding::Standing;
    if (is_of_network(finding.depth) && did_harm.value_or(false))
      finding.severity = Severity::error;
    finding.recovered |= finding.standing == Standing::excused;
    if (finding.standing <= Standing::excused) return true;
    finding.recovered |= !did_harm.value_or(finding.standing == Standing::else_found);
    return did_harm || finding.standing != Standing::else_nothing;
  }

  static bool may_explain(const Sort& sort, const Link& link, const Finding& effect) {
    const auto& [depth, kind, trace, recovered] = sort;
    // Each end's trace tells of the same loss.
    if (depth > Depth::link && is_of_network(depth) && kind == effect.kind)
      return trace != effect.trace && depth <= effect.depth;
    if (effect.depth <= Depth::cause && depth >= effect.depth) return false;
    if (is_of_network(depth) && !may_follow_from_network(depth, effect)) return false;
    const bool nearer = depth < effect.depth ||
                        (depth == effect.depth && (kind != effect.kind || trace != effect.trace));
    // Within one trace, equal numbers are those of other devices and sessions.
    if ((link.to == Link::To::qp_pair || link.to == Link::To::peer_id) && trace == effect.trace)
      return false;
    return nearer &&
           (!recovered || effect.recovered || effect.as_effect == Finding::AsEffect::nothing);
  }

  std::optional<size_t> latest_cause(const std::vector<Offer>& offers,
                                     const Finding& effect) const {
    const Finding& example = findings_[offers.front().finding];
    // Two ends notice one error in either order.
    Duration slack = kAtOnce;
    if (example.trace != effect.trace)
      slack += clocks_[example.trace].uncertainty + clocks_[effect.trace].uncertainty;
    Time latest =
        example.depth == effect.depth ? begin_of(effect) - Duration(1) : end_of(effect) + slack;
    if (effect.caused_by != Time::max() && example.kind != effect.kind)
      latest = std::min(latest, effect.caused_by + clocks_[effect.trace].offset + slack);
    const Time earliest = begin_of(effect) - slack;
    auto offer = std::partition_point(offers.begin(), offers.end(), [&](const Offer& one) {
      return begin_of(findings_[one.finding]) <= latest;
    });
    while (offer != offers.begin() && (--offer)->latest_until >= earliest) {
      const Finding& cause = findings_[offer->finding];
      const bool same_test =
          cause.run == effect.run || cause.run == kOutsideTests || effect.run == kOutsideTests;
      // An error does not follow from the slow recovery that it has set off.
      const bool too_soon = cause.is_wait && end_of(effect) < begin_of(cause) + kAtOnce;
      if (offer->until >= earliest && same_test && !too_soon) return offer->finding;
    }
    return std::nullopt;
  }

  // The nearest to a cause, and of those the latest; the finding itself if there is none.
  size_t cause_of(size_t index) const {
    const Finding& effect = findings_[index];
    size_t best = index;
    const auto look_under = [&](const Key& key) {
      const auto sorts = offers_.find(key);
      if (sorts == offers_.end()) return;
      for (const auto& [sort, offers] : sorts->second) {
        const auto other =
            may_explain(sort, key.second, effect) ? latest_cause(offers, effect) : std::nullopt;
        if (other && (best == index || findings_[*other].depth < findings_[best].depth ||
                      (findings_[*other].depth == findings_[best].depth && *other > best)))
          best = *other;
      }
    };
    for (const Link& link : effect.links) look_under(key_of(effect, link));
    if (best == index && effect.unplaced && effect.depth > Depth::cause)
      look_under(moment_of(effect));
    return best;
  }

  static void put_under(Finding& cause, const Finding& effect) {
    if (cause.stands_in && !effect.recovered) {
      cause.stands_for.emplace(effect.kind, effect.signature);
      cause.stands_for.insert(effect.stands_for.begin(), effect.stands_for.end());
    }
    const bool other_end =
        is_of_network(effect.depth) && effect.kind == cause.kind && effect.trace != cause.trace;
    if (effect.as_effect == Finding::AsEffect::nothing || other_end) return;
    const std::string& text = effect.as_consequence.empty() ? effect.title : effect.as_consequence;
    if (effect.as_effect == Finding::AsEffect::remark) {
      const std::string remark = "Also, " + text + ".";
      const auto same = [&](const Detail& detail) { return detail.text == remark; };
      if (cause.details.size() < 4 * kMaxTold &&
          std::none_of(cause.details.begin(), cause.details.end(), same))
        cause.say(remark);
      return;
    }
    // What has a cause is no longer unexplained.
    const bool is_new_kind =
        effect.depth != Depth::unexplained && cause.consequence_kinds.insert(effect.kind).second;
    // The first of each kind is always told.
    append_new(cause.consequences, {text}, is_new_kind ? SIZE_MAX : kMaxTold);
    append_new(cause.consequences, effect.consequences, kMaxTold);
    // A finding of the probes quotes the log of its own time.
    if (effect.source != Finding::Source::log_beside_probes ||
        cause.source != Finding::Source::probes)
      append_new(cause.evidence, effect.evidence, kMaxTold);
    append_spans(cause, effect);
  }

  std::vector<Finding> findings_;
  std::span<const Clock> clocks_;
  std::map<Key, std::map<Sort, std::vector<Offer>>> offers_;
};

void add_repeat(Finding& first, Finding repeat) {
  for (Finding* one : {&first, &repeat}) {
    if (one->moments.empty()) one->moments = {{one->begin, one->end}};
  }
  if (repeat.weight > first.weight) std::swap(first, repeat);
  first.moments.insert(first.moments.end(), repeat.moments.begin(), repeat.moments.end());
  append_spans(first, repeat);
  first.count += repeat.count;
  const size_t kinds = first.consequence_kinds.size();
  first.consequence_kinds.merge(repeat.consequence_kinds);
  // A kind that is listed as its consequence must be told.
  if (first.consequence_kinds.size() > kinds && !first.consequences.empty())
    append_new(first.consequences, repeat.consequences, 2 * kMaxTold);
  first.stands_for.merge(repeat.stands_for);
  first.begin = std::min(first.begin, repeat.begin);
  first.end = std::max(first.end, repeat.end);
  for (auto& [run, seen] : repeat.runs) {
    const auto [place, added] = first.runs.try_emplace(run, seen);
    if (!added) place->second.count += seen.count;
  }
  if (first.consequences.empty()) first.consequences = std::move(repeat.consequences);
  if (first.evidence.empty()) first.evidence = std::move(repeat.evidence);
}

}  // namespace

std::vector<Finding> fold_effects(std::vector<Finding> findings, std::span<const Clock> clocks) {
  return Folder(std::move(findings), clocks).fold();
}

std::vector<Finding> fold_repeats(std::vector<Finding> findings) {
  std::vector<Finding> folded;
  std::map<std::tuple<size_t, std::string, std::string, bool, bool>, size_t> seen;
  for (Finding& finding : findings) {
    const auto [first, added] = seen.try_emplace(
        {finding.trace, finding.kind, finding.signature, finding.recovered, finding.known},
        folded.size());
    if (added) {
      folded.push_back(std::move(finding));
    } else {
      add_repeat(folded[first->second], std::move(finding));
    }
  }
  return folded;
}

}  // namespace rdmatrace
