// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/runs/reset_loops.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using Resets = std::vector<const Timing*>;

Duration time_in(const Timing& reset, std::string_view phase) {
  if (phase == "total") return reset.total;
  for (const auto& [name, time] : reset.phases) {
    if (name == phase) return time;
  }
  return {};
}

std::vector<Spread> spreads_of(const Resets& resets) {
  std::vector<std::string_view> names{"total"};
  for (const Timing* reset : resets) {
    for (const auto& [name, time] : reset->phases) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    }
  }
  std::vector<Spread> spreads;
  for (const std::string_view name : names) {
    std::vector<Duration> times;
    for (const Timing* reset : resets) times.push_back(time_in(*reset, name));
    std::sort(times.begin(), times.end());
    const Duration median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
    spreads.push_back({name, times.front(), median, times.back()});
  }
  return spreads;
}

std::vector<ResetLoop::Bucket> histogram_of(const Resets& resets, const Spread& total) {
  const auto count = static_cast<int64_t>(std::min<size_t>(resets.size(), 8));
  const Duration width = (total.max - total.min) / count + Duration(1);
  std::vector<ResetLoop::Bucket> buckets;
  for (int64_t i = 0; i < count; ++i) {
    buckets.push_back({total.min + width * i, total.min + width * (i + 1), 0});
  }
  for (const Timing* reset : resets) ++buckets[(reset->total - total.min) / width].resets;
  return buckets;
}

std::vector<ResetLoop::Outlier> outliers_of(const Resets& resets,
                                            const std::vector<Spread>& spreads) {
  std::vector<ResetLoop::Outlier> outliers;
  const Duration median = spreads.front().median;
  for (size_t i = 0; resets.size() >= 3 && i < resets.size(); ++i) {
    if (resets[i]->total < median * 2 || resets[i]->total - median < std::chrono::milliseconds(100))
      continue;
    ResetLoop::Outlier outlier{i + 1, resets[i]->total, "", {}};
    for (const Spread& spread : std::span(spreads).subspan(1)) {
      const Duration excess = time_in(*resets[i], spread.name) - spread.median;
      if (excess > outlier.excess) outlier = {i + 1, resets[i]->total, spread.name, excess};
    }
    outliers.push_back(outlier);
  }
  return outliers;
}

// Every value of the last third must top every value of the first: noise does not do that often.
template <typename Value>
void note_growth(ResetLoop& loop, const Resets& resets, std::string_view what, double factor,
                 Value value) {
  const size_t third = resets.size() / 3;
  if (third < 2) return;
  double early = 0;
  double late = value(*resets.back());
  for (size_t i = 0; i < third; ++i) {
    early = std::max<double>(early, value(*resets[i]));
    late = std::min<double>(late, value(*resets[resets.size() - 1 - i]));
  }
  if (late > early * factor) {
    loop.growth.push_back({what, static_cast<double>(value(*resets.front())),
                           static_cast<double>(value(*resets.back()))});
  }
}

}  // namespace

Timing timing_of(const Operation& operation, Time recording_start) {
  Timing timing{operation.name, operation.subject};
  timing.start = operation.begin - recording_start;
  timing.total = operation.duration();
  timing.queues = operation.queues;
  timing.phases = operation.phases;
  timing.live_after = operation.live_after;
  const bool reconnects =
      operation.kind == Operation::Kind::reset || operation.kind == Operation::Kind::reconnect;
  timing.failed = operation.result != 0 || (reconnects && operation.session &&
                                            operation.session->last_live < operation.begin);
  Duration unassigned = timing.total;
  for (const auto& [name, time] : timing.phases) unassigned -= time;
  timing.phases.emplace_back("unassigned", std::max(unassigned, Duration()));
  return timing;
}

std::string growth_text(const ResetLoop::Growth& growth) {
  if (growth.what == "seconds")
    return fmt::format("a reset went from {:.3f} s to {:.3f} s.", growth.first, growth.last);
  const char* noun = growth.what == "qps" ? "QPs" : growth.what == "cqs" ? "CQs" : "MRs";
  return fmt::format(
      "live {} went from {:.0f} to {:.0f}.{}", noun, growth.first, growth.last,
      growth.newcomers.empty() ? "" : " New since the first reset: " + growth.newcomers + ".");
}

// A session's channels only replace those before them.
void NewQps::note_reset(const Operation& reset, const Objects& objects) {
  Loop& loop =
      loops_.try_emplace(reset.subject, Loop{reset.end.value_or(reset.begin)}).first->second;
  loop.qps.clear();
  for (const auto& [address, qp] : objects.qps()) {
    const SessionPtr session = qp->channel ? qp->channel->session : nullptr;
    const bool of_other_loop =
        session && session != reset.session && session->born < loop.first_end;
    const bool replaces = qp->channel && (qp->born >= reset.begin || of_other_loop);
    if (qp->born > loop.first_end && !replaces) loop.qps.push_back(qp);
  }
}

std::string NewQps::text(const std::string& session) const {
  constexpr size_t kNamed = 4;
  const auto loop = loops_.find(session);
  if (loop == loops_.end()) return "";
  std::vector<QpPtr> qps = loop->second.qps;
  std::sort(qps.begin(), qps.end(), [](const QpPtr& a, const QpPtr& b) {
    return std::tie(a->born, a->address) < std::tie(b->born, b->address);
  });
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(kNamed, qps.size()); ++i) names.push_back(qp_text(*qps[i]));
  if (qps.size() > kNamed) names.push_back(grouped(qps.size() - kNamed) + " more");
  return fmt::to_string(fmt::join(names, ", "));
}

std::vector<ResetLoop> find_reset_loops(const std::vector<Timing>& resets) {
  std::map<std::pair<size_t, std::string>, Resets> by_controller;
  for (const Timing& reset : resets) by_controller[{reset.trace, reset.subject}].push_back(&reset);
  std::vector<ResetLoop> loops;
  for (const auto& [controller, own] : by_controller) {
    if (own.size() < 2) continue;
    ResetLoop& loop = loops.emplace_back(
        ResetLoop{controller.second, controller.first, own.size(), spreads_of(own), {}, {}, {}});
    loop.histogram = histogram_of(own, loop.spreads.front());
    loop.outliers = outliers_of(own, loop.spreads);
    note_growth(loop, own, "seconds", 1.25,
                [](const Timing& t) { return std::chrono::duration<double>(t.total).count(); });
    note_growth(loop, own, "qps", 1, [](const Timing& t) { return t.live_after.qps; });
    note_growth(loop, own, "cqs", 1, [](const Timing& t) { return t.live_after.cqs; });
    note_growth(loop, own, "mrs", 1, [](const Timing& t) { return t.live_after.mrs; });
  }
  return loops;
}

}  // namespace rdmatrace
