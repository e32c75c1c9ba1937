// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/logs.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/json.h"
#include "base/strings.h"
#include "cli/reading/input.h"
#include "reports/text/text_report.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {

Report report_of(const Strings& contents) {
  const Folder folder;
  Strings names;
  for (const std::string& content : contents) {
    names.emplace_back(1, static_cast<char>('a' + names.size()));
    folder.write(names.back(), content);
  }
  const std::filesystem::path before = std::filesystem::current_path();
  const std::shared_ptr<void> back(nullptr, [&](void*) { std::filesystem::current_path(before); });
  std::filesystem::current_path(folder.path());
  Analysis analysis({});
  read_inputs(names, analysis);
  return analysis.report();
}

Report report_on(const std::string& content) { return report_of({content}); }

std::string text_on(const std::string& content) { return text_report(report_on(content), false); }

std::string prose_on(const std::string& content) {
  return fmt::to_string(fmt::join(split(text_on(content), " \n"), " "));
}

std::string stamped(std::string_view lines) {
  std::string log;
  size_t number = 0;
  for (const std::string_view line : split(lines, "\n"))
    log += fmt::format("[   10.{:06}] {}\n", ++number, line);
  return log;
}

std::string gist_of(const Report& report) {
  std::string gist =
      fmt::format("{} logs, {} recovered\n", report.traces.size(), report.recovered.size());
  for (const Finding& finding : report.findings) {
    const bool timed = finding.kind == "slow-teardown";
    gist += fmt::format("{} x{} {} {}\n  {}\n", finding.kind, finding.count,
                        timed ? "" : finding.title, timed ? "" : Json(finding.facts).dump(),
                        fmt::join(finding.consequences, "\n  "));
  }
  return gist;
}

void expect_in_log(const std::string& lines, const std::string& kind, std::string_view part) {
  const Report report = report_on(lines);
  EXPECT_EQ(kinds_of(report.findings), Strings({kind})) << lines;
  EXPECT_TRUE(contains(prose_on(lines), part)) << text_report(report, false);
}

}  // namespace rdmatrace::test
