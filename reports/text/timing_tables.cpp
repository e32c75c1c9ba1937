// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/timing_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/findings/phase_names.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

Duration sum_of(const Timing& timing, std::initializer_list<std::string_view> names) {
  Duration sum{};
  for (const auto& [name, time] : timing.phases) {
    if (std::find(names.begin(), names.end(), name) != names.end()) sum += time;
  }
  return sum;
}

// A log does not part the teardown into its steps.
bool is_from_log(const Timing& reset) {
  return !reset.phases.empty() && reset.phases.front().first == "teardown";
}

void write_resets(MailText& text, const std::vector<Timing>& resets, bool from_log) {
  if (resets.empty()) return;
  constexpr size_t kRowsAtEachEnd = 10;
  constexpr std::string_view kRow =
      " {:>8} {:<7.7} {:>3} {:>7} {:>6} {:>6} {:>6} {:>6} {:>7} {:>6}";
  text.blank();
  constexpr std::string_view kLogRow = "  {:>8} {:<7.7} {:>3} {:>7} {:>9} {:>13} {:>7}";
  if (from_log) {
    text.verbatim("Resets, from the log:");
    text.verbatim(
        fmt::format(kLogRow, "at", "", "qs", "total", "teardown", "Property Set", "recon."));
  } else {
    text.verbatim(fmt::format("{:<29} {:>6} {:>6} {:>6} {:>6} {:>7}", "Resets:", "", "drain",
                              "free", "destr.", "Prop."));
    text.verbatim(
        fmt::format(kRow, "at", "", "qs", "total", "disc.", "QPs", "MRs", "QPs", "Set", "recon."));
  }
  for (size_t i = 0; i < resets.size(); ++i) {
    if (i == kRowsAtEachEnd && resets.size() > 2 * kRowsAtEachEnd + 1) {
      text.verbatim(fmt::format("  ... {} more; --json lists all",
                                grouped(resets.size() - 2 * kRowsAtEachEnd)));
      i = resets.size() - kRowsAtEachEnd;
    }
    const Timing& reset = resets[i];
    const auto time = [&](std::initializer_list<std::string_view> names) {
      return time_text(sum_of(reset, names));
    };
    const std::string start = fmt::format("{:.1f} s", seconds(reset.start));
    const std::string reconnect = reset.failed ? "failed" : time({"reconnect"});
    const bool waited = sum_of(reset, {"property_set"}) > Duration();
    text.paragraph(
        "",
        from_log
            ? fmt::format(kLogRow, start, reset.subject, reset.queues, time_text(reset.total),
                          time({"teardown"}), waited ? time({"property_set"}) : "-", reconnect)
            : fmt::format(kRow, start, reset.subject, reset.queues, time_text(reset.total),
                          time({"disconnect"}), time({"drain"}), time({"mr_pool"}),
                          time({"qp_destroy"}), waited ? time({"property_set"}) : "-", reconnect),
        4);
  }
}

void write_loop(MailText& text, const ResetLoop& loop) {
  text.blank();
  text.paragraph("", fmt::format("{} of {}:", counted(loop.resets, "reset"), loop.controller), 2);
  constexpr std::string_view kRow = "  {:<34} {:>9} {:>9} {:>9}";
  text.verbatim(fmt::format(kRow, "", "minimum", "median", "maximum"));
  for (const Spread& spread : loop.spreads) {
    text.verbatim(fmt::format(kRow, phase_text(spread.name), time_text(spread.min),
                              time_text(spread.median), time_text(spread.max)));
  }
  size_t tallest = 1;
  for (const auto& bucket : loop.histogram) tallest = std::max(tallest, bucket.resets);
  constexpr size_t kBarWidth = 36;
  for (const auto& bucket : loop.histogram) {
    const size_t bar =
        tallest <= kBarWidth ? bucket.resets : (bucket.resets * kBarWidth + tallest - 1) / tallest;
    text.verbatim(fmt::format("  {:>8} to {:>8} |{} {}", time_text(bucket.from),
                              time_text(bucket.to), std::string(bar, '#'), bucket.resets));
  }
  constexpr size_t kOutliersShown = 10;
  for (const auto& outlier :
       std::span(loop.outliers).first(std::min(loop.outliers.size(), kOutliersShown))) {
    text.paragraph(
        "  Outlier: ",
        fmt::format("reset {} took {}; {} took {} more than usual.", outlier.number,
                    time_text(outlier.total), phase_text(outlier.phase), time_text(outlier.excess)),
        4);
  }
  if (loop.outliers.size() > kOutliersShown)
    text.verbatim(fmt::format("  ... {} outliers in all", loop.outliers.size()));
  for (const auto& growth : loop.growth) text.paragraph("  Growth: ", growth_text(growth), 4);
}

}  // namespace

void write_timing_tables(MailText& text, const Report& report) {
  std::vector<Timing> traced;
  std::vector<Timing> logged;
  for (const Timing& reset : report.resets) (is_from_log(reset) ? logged : traced).push_back(reset);
  write_resets(text, traced, false);
  write_resets(text, logged, true);
  for (const ResetLoop& loop : report.reset_loops) write_loop(text, loop);
}

}  // namespace rdmatrace
