// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <unistd.h>

#include "analyzers/analysis.h"
#include "analyzers/timeline_collector.h"
#include "cli/analyze.h"
#include "cli/input.h"
#include "cli/page_file.h"
#include "cli/support.h"
#include "reports/html_report.h"
#include "reports/json_report.h"
#include "reports/text_report.h"

namespace rdmatrace {

int analyze(const AnalyzeOptions& options) {
  std::optional<PageFile> page;
  if (!options.html.empty()) page.emplace(options.html, options.files);
  const bool page_on_stdout = page && page->is_stdout();
  if (page_on_stdout && options.json) {
    throw Error("--json and --html cannot both go to stdout", "name a file: --html report.html");
  }

  std::deque<TimelineCollector> collectors;
  Analysis analysis(options.checks);
  read_inputs(options.files, analysis, [&](TraceAnalysis& trace) {
    if (page) collectors.emplace_back(trace.model());
  });
  const Report report = analysis.report();
  // First, since `| head` may end us while we print.
  if (page) {
    std::vector<Timeline> timelines;
    timelines.reserve(collectors.size());
    for (TimelineCollector& collector : collectors) timelines.push_back(collector.finish());
    page->write(html_report(report, timelines));
  }
  if (!page_on_stdout) {
    write_stdout(options.json ? json_report(report)
                              : text_report(report, wants_colour(STDOUT_FILENO)));
  }
  insist_on_checks(report, options.checks);
  return report.findings.empty() ? 0 : 1;
}

}  // namespace rdmatrace
