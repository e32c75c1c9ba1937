// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <unistd.h>

#include "analyzers/analysis.h"
#include "cli/commands.h"
#include "cli/support.h"
#include "reports/json_report.h"
#include "reports/text_report.h"

namespace rdmatrace {

int analyze(const AnalyzeOptions& options) {
  Analysis analysis(options.checks);
  for (const std::string& file : options.files) {
    Input input(file, false);
    Model& model = analysis.add_trace(input.name()).model();
    input.read([&](Event event) { model.push(event); });
  }
  const Report report = analysis.report();
  write_stdout(options.json ? json_report(report)
                            : text_report(report, wants_colour(STDOUT_FILENO)));
  insist_on_checks(report, options.checks);
  return report.findings.empty() ? 0 : 1;
}

}  // namespace rdmatrace
