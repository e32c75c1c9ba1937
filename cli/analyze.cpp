// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <unistd.h>

#include "analyzers/analysis.h"
#include "cli/analyze.h"
#include "cli/input.h"
#include "cli/support.h"
#include "reports/json_report.h"
#include "reports/text_report.h"

namespace rdmatrace {

int analyze(const AnalyzeOptions& options) {
  Analysis analysis(options.checks);
  read_inputs(options.files, analysis);
  const Report report = analysis.report();
  write_stdout(options.json ? json_report(report)
                            : text_report(report, wants_colour(STDOUT_FILENO)));
  insist_on_checks(report, options.checks);
  return report.findings.empty() ? 0 : 1;
}

}  // namespace rdmatrace
