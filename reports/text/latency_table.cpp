// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/latency_table.h"

#include <fmt/format.h>

#include "base/text.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kLatencyRow = "{:<24} {:>10} {:>9} {:>9} {:>9}";

std::string in_file(const Report& report, size_t trace) {
  return report.traces.size() > 1 ? " in " + report.traces[trace].file : "";
}

void write_queue_latency(MailText& text, const Report& report, const QueueLatency& queue) {
  std::string line = queue.queue + in_file(report, queue.trace);
  if (queue.delay != Delay::unknown) {
    line += fmt::format(": the time is spent {}", delay_text(queue.delay));
  } else if (queue.stages[RT_STAGE_COMMAND]) {
    line += ": its sends do not time the wire";
  }
  text.paragraph("  ", line, 4);
  for (const rt_stage stage : kStagesInOrder) {
    if (const auto& figures = queue.stages[stage]) {
      text.paragraph("",
                     fmt::format(kLatencyRow, fmt::format("    {}", stage_text(stage)),
                                 grouped(figures->requests), latency_text(figures->median),
                                 latency_text(figures->p99), latency_text(figures->max)),
                     6);
    }
  }
}

void write_slow_request(MailText& text, const Report& report, const SlowRequest& slow) {
  const TimedRequest& request = slow.request;
  std::string line =
      fmt::format("{}{}, {}{}, from {:.3f} s", slow.queue, in_file(report, slow.trace),
                  request.length == 0 ? "" : size_text(request.length) + ", ",
                  stage_text(slow.stage), seconds(request.begin));
  if (slow.delay != Delay::unknown) line += fmt::format(": {}", delay_text(slow.delay));
  text.paragraph(fmt::format("{:>9}  ", latency_text(request.took)), line, 11);
  for (const std::string& other : slow.meanwhile)
    text.paragraph("           Meanwhile ", other, 13);
}

}  // namespace

void write_latencies(MailText& text, const Report& report) {
  constexpr size_t kQueuesShown = 6;
  const LatencyReport& latency = report.latency;
  size_t timed = 0;
  for (const QueueLatency& queue : latency.queues) {
    if (queue.told_by_host || (!queue.stages[0] && !queue.stages[1] && !queue.stages[2])) continue;
    if (timed++ == 0) {
      text.blank();
      text.verbatim(fmt::format(kLatencyRow, "Latency:", "requests", "median", "99%", "maximum"));
    }
    if (timed <= kQueuesShown) write_queue_latency(text, report, queue);
  }
  if (timed > kQueuesShown)
    text.verbatim(fmt::format("  ... {} more; --json lists all", grouped(timed - kQueuesShown)));
  if (latency.has_unlisted_queues) text.verbatim("  Later queues were too many, and are left out.");
  if (latency.slowest.empty()) return;
  text.blank();
  text.verbatim("Slowest requests:");
  for (const SlowRequest& slow : latency.slowest) write_slow_request(text, report, slow);
}

}  // namespace rdmatrace
