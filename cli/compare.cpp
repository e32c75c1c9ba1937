// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/compare.h"

#include "analyzers/analysis.h"
#include "base/console.h"
#include "cli/reading/input.h"
#include "cli/support.h"
#include "reports/json/comparison_json.h"
#include "reports/text/comparison_text.h"

namespace rdmatrace {
namespace {

// Each run has an analysis of its own: two runs may use the same ports, yet share no connection.
struct ComparedRun {
  ComparedRun(const std::string& file, const CheckOptions& checks, const RunProfile* good)
      : analysis(checks) {
    const std::vector<FileNote> files = read_inputs({file}, analysis, [&](TraceAnalysis& trace) {
      if (profile) throw Error(file + " holds more than one run", "put each in a file of its own");
      profile.emplace(trace.model(), good);
    });
    report = analysis.verdicts();
    if (report.findings.empty()) insist_on_files(files);
  }

  Analysis analysis;
  std::optional<RunProfile> profile;
  Report report;
};

}  // namespace

int compare(const CompareOptions& options) {
  if (options.good == "-" && options.bad == "-")
    throw Error("stdin can be only one of the two", "give the other as a file");
  const ComparedRun good(options.good, options.checks, nullptr);
  const ComparedRun bad(options.bad, options.checks, &*good.profile);
  const Comparison comparison = compare_runs(*good.profile, good.report, *bad.profile, bad.report);
  write_stdout(options.json ? comparison_json(comparison) : comparison_text(comparison));
  for (const CheckResult& check : comparison.unchecked) {
    if (options.checks.require.contains(check.kind)) {
      throw Error("the required check " + check.kind + " could not run on " + check.reason,
                  "docs/reference/coverage.md says what each check needs");
    }
  }
  if (comparison.worse()) return 1;
  if (comparison.checked == 0)
    throw Error("no check could run on both", "the report says why, under \"Not compared\"");
  return 0;
}

}  // namespace rdmatrace
