// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/analyze.h"

#include <unistd.h>

#include <fstream>

#include "analyzers/analysis.h"
#include "analyzers/timeline/timeline_collector.h"
#include "base/console.h"
#include "base/output_file.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/reading/input.h"
#include "cli/support.h"
#include "loader/kernel/debug_files.h"
#include "reports/html/html_report.h"
#include "reports/json/json_report.h"
#include "reports/text/text_report.h"

namespace rdmatrace {
namespace {

// In `--html host.bin target.bin` the page's name was forgotten.
void refuse_to_replace_other_data(const std::string& path) {
  constexpr std::string_view kStart = "<!doctype html";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path, ignored))
    return;
  std::string start(kStart.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kStart.size());
  if (starts_in_any_case(start, kStart)) return;
  throw Error("--html would overwrite " + path + ", which is not HTML",
              "give the page a name of its own: --html report.html");
}

// The answers are no events of the trace, so they pass by its count.
void add_source_lines(Model& model, const std::string& debuginfo) {
  DebugFiles files(debuginfo, model.recording.machine().release);
  bool answered = false;
  const std::vector<SourceQuery> queries = model.sources.take_queries();
  for (const SourceQuery& query : queries) {
    const std::optional<OwnedEvent> answer = files.answer(query);
    if (answer) model.sources.note(*answer->view().as<event::Source>());
    answered |= answer.has_value();
  }
  std::vector<std::string> refusals = files.take_refusals();
  if (refusals.empty() && !answered && !queries.empty() && !debuginfo.empty())
    refusals.push_back(debuginfo + " has no vmlinux or module of the stacks");
  for (const std::string& refusal : refusals)
    write_stderr("rdmatrace: " + printable(refusal) + "\n");
}

}  // namespace

int analyze(const AnalyzeOptions& options) {
  // Opened before the long analysis, and private like the trace whose addresses it holds.
  std::optional<OutputFile> page;
  if (!options.html.empty()) page.emplace(options.html, 0600, options.files, "--html");
  const bool page_on_stdout = page && page->is_stdout();
  if (page && !page_on_stdout) refuse_to_replace_other_data(options.html);
  if (page_on_stdout && options.json) {
    throw Error("--json and --html cannot both go to stdout", "name a file: --html report.html");
  }

  std::deque<TimelineCollector> collectors;
  Analysis analysis(options.checks);
  std::vector<Model*> models;
  std::vector<FileNote> files = read_inputs(options.files, analysis, [&](TraceAnalysis& trace) {
    models.push_back(&trace.model());
    if (page) collectors.emplace_back(trace.model());
  });
  for (Model* model : models) add_source_lines(*model, options.debuginfo);
  Report report = analysis.report();
  report.files = std::move(files);
  // First, since `| head` may end us while we print.
  if (page) {
    std::vector<Timeline> timelines;
    timelines.reserve(collectors.size());
    for (TimelineCollector& collector : collectors) timelines.push_back(collector.finish());
    page->write(html_report(report, timelines));
    page->commit();
  }
  if (!page_on_stdout) {
    write_stdout(options.json ? json_report(report)
                              : text_report(report, wants_colour(STDOUT_FILENO)));
  }
  insist_on_checks(report, options.checks);
  if (report.findings.empty()) insist_on_files(report.files);
  return report.findings.empty() ? 0 : 1;
}

}  // namespace rdmatrace
