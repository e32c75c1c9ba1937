// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/relating/folding.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace rdmatrace {
namespace {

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
      for (const Link& link : findings_[i].links) linked_[key_of(findings_[i], link)].push_back(i);
    }
  }

  std::vector<Finding> fold() {
    std::vector<size_t> causes(findings_.size());
    for (size_t i = 0; i < findings_.size(); ++i) causes[i] = cause_of(i);
    for (size_t i = 0; i < findings_.size(); ++i) {
      size_t root = i;
      while (causes[root] != root) root = causes[root];
      if (root != i) put_under(findings_[root], findings_[i]);
    }
    std::vector<Finding> roots;
    for (size_t i = 0; i < findings_.size(); ++i) {
      if (causes[i] == i) roots.push_back(std::move(findings_[i]));
    }
    return roots;
  }

 private:
  using Key = std::pair<size_t, Link>;

  Time begin_of(const Finding& finding) const {
    return finding.begin + clocks_[finding.trace].offset;
  }
  Time end_of(const Finding& finding) const { return finding.end + clocks_[finding.trace].offset; }

  Key key_of(const Finding& finding, const Link& link) const {
    return {link.to <= Link::To::subsystem ? clocks_[finding.trace].base : finding.trace, link};
  }

  bool explains(const Finding& cause, const Finding& effect) const {
    const bool nearer = cause.depth < effect.depth ||
                        (cause.depth == effect.depth && begin_of(cause) < begin_of(effect) &&
                         (cause.kind != effect.kind || cause.trace != effect.trace));
    // Two ends notice one error in either order.
    Duration slack = std::chrono::milliseconds(100);
    if (cause.trace != effect.trace) {
      slack += clocks_[cause.trace].uncertainty + clocks_[effect.trace].uncertainty;
    }
    const bool same_test =
        cause.run == effect.run || cause.run == kOutsideTests || effect.run == kOutsideTests;
    return nearer && same_test && (!cause.recovered || effect.recovered) &&
           begin_of(cause) <= end_of(effect) + slack &&
           begin_of(effect) <= end_of(cause) + cause.reach + slack;
  }

  // The nearest to a cause, and of those the latest; the finding itself if there is none.
  size_t cause_of(size_t effect) const {
    size_t best = effect;
    if (findings_[effect].depth == Depth::cause) return best;
    for (const Link& link : findings_[effect].links) {
      for (const size_t other : linked_.at(key_of(findings_[effect], link))) {
        if (!explains(findings_[other], findings_[effect])) continue;
        if (best == effect || findings_[other].depth < findings_[best].depth ||
            (findings_[other].depth == findings_[best].depth && other > best)) {
          best = other;
        }
      }
    }
    return best;
  }

  static void put_under(Finding& cause, const Finding& effect) {
    constexpr size_t kMaxLines = 12;
    append_new(cause.consequences,
               {effect.as_consequence.empty() ? effect.title : effect.as_consequence}, kMaxLines);
    append_new(cause.consequences, effect.consequences, kMaxLines);
    append_new(cause.evidence, effect.evidence, kMaxLines);
    append_spans(cause, effect);
  }

  std::vector<Finding> findings_;
  std::span<const Clock> clocks_;
  std::map<Key, std::vector<size_t>> linked_;
};

void add_repeat(Finding& first, Finding repeat) {
  for (Finding* one : {&first, &repeat}) {
    if (one->moments.empty()) one->moments = {{one->begin, one->end}};
  }
  if (repeat.weight > first.weight) std::swap(first, repeat);
  first.moments.insert(first.moments.end(), repeat.moments.begin(), repeat.moments.end());
  append_spans(first, repeat);
  first.count += repeat.count;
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
