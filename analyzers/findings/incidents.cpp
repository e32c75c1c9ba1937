// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/incidents.h"

#include <fmt/format.h>

namespace rdmatrace {

std::optional<Finding> IncidentRoom::try_out(const Trial& trial) const {
  static const CheckOptions options;
  static const LogReading no_log;
  Conclusion conclusion("", options, {{model_, "", {}, {}}}, no_log);
  trial(conclusion);
  if (conclusion.size() == 0) return std::nullopt;
  return std::move(conclusion.at(0));
}

IncidentRoom::Sort IncidentRoom::sort_of(const Finding& finding) const {
  return {finding.signature, finding.recovered, model_.tests.owner(finding.born, finding.begin)};
}

void IncidentRoom::note_kept(const Trial& trial, Repeats& repeats) {
  const std::optional<Finding> finding = try_out(trial);
  if (!finding) return;
  Example& example =
      examples_.try_emplace(sort_of(*finding), Example{&repeats, finding->weight}).first->second;
  example = {&repeats, std::max(example.weight, finding->weight)};
}

bool IncidentRoom::admit(const Trial& trial, Repeats& repeats) {
  const std::optional<Finding> finding = try_out(trial);
  if (!finding) return false;
  const auto same = examples_.find(sort_of(*finding));
  const bool is_new = same == examples_.end();
  // What did no harm, and what only outweighs its like, leaves half of the room to the rest.
  const size_t room = is_new && !finding->recovered ? kLimit : kLimit / 2;
  if ((is_new || finding->weight > same->second.weight) && admitted_ < room) {
    ++admitted_;
    examples_.insert_or_assign(sort_of(*finding), Example{&repeats, finding->weight});
    return true;
  }
  if (is_new) {
    overrun_ += finding->recovered ? 0 : 1;
  } else {
    Repeats& earlier = *same->second.repeats;
    earlier = {earlier.count + 1 + repeats.count, std::max(finding->end, repeats.last)};
  }
  return false;
}

void IncidentRoom::add_repeats(Conclusion& conclusion, size_t first, const Repeats& repeats) {
  if (repeats.count == 0 || first == conclusion.size()) return;
  Finding& finding = conclusion.at(first);
  finding.count += repeats.count;
  finding.end = std::max(finding.end, repeats.last);
}

void IncidentRoom::say_if_overrun(Conclusion& conclusion) const {
  if (overrun_ != 0)
    conclusion.cannot_tell(
        fmt::format("{} incidents found no room among {} different ones", overrun_, kLimit));
}

}  // namespace rdmatrace
