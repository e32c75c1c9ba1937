// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/test_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

std::string row_findings(const TestRow& row) {
  std::vector<std::string> parts;
  for (const auto& [kind, count] : row.findings)
    parts.push_back(count == 1 ? kind : fmt::format("{} ({})", kind, grouped(count)));
  const auto add_total = [&](const TestRow::Counts& counts, std::string_view what) {
    uint64_t total = 0;
    for (const auto& [kind, count] : counts) total += count;
    if (total != 0) parts.push_back(fmt::format("{} {}", grouped(total), what));
  };
  add_total(row.known, "known");
  add_total(row.recovered, "recovered");
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

void write_test_table(MailText& text, const Report& report) {
  if (report.tests.empty()) return;
  std::map<std::pair<size_t, std::string>, unsigned> most;
  std::map<std::string, size_t> verdicts;
  size_t variant_width = 0;
  for (const TestRow& row : report.tests) {
    unsigned& runs = most[{row.trace, row.run.test}];
    runs = std::max(runs, row.run.number);
    ++verdicts[row.run.status];
    variant_width = std::clamp<size_t>(row.run.variant.size(), variant_width, 24);
  }
  std::vector<std::string> sums;
  for (const auto& [status, words] : {std::pair{"fail", "failed"},
                                      {"pass", "passed"},
                                      {"not run", "not run"},
                                      {"", "without a verdict"}}) {
    if (verdicts[status] != 0) sums.push_back(fmt::format("{} {}", verdicts[status], words));
  }
  text.blank();
  text.paragraph("Tests: ", fmt::to_string(fmt::join(sums, ", ")), 2);
  for (const TestRow& row : report.tests) {
    const TestRun& run = row.run;
    const std::string name =
        most[{row.trace, run.test}] > 1 ? fmt::format("{}:{}", run.test, run.number) : run.test;
    const std::string status = run.status == "fail" ? "FAIL"
                               : run.status.empty() ? "?"
                                                    : run.status;
    std::string line = fmt::format("{:<7} {:<11} {:<{}} {}", status, name, run.variant,
                                   variant_width, row_findings(row));
    line.erase(line.find_last_not_of(' ') + 1);
    text.paragraph("  ", line, 10);
  }
}

}  // namespace rdmatrace
