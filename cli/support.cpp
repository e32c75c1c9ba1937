// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/support.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/report.h"
#include "analyzers/runs/baseline.h"
#include "base/files.h"

namespace rdmatrace {

std::shared_ptr<const Baseline> read_baseline(const std::string& path) {
  const std::optional<std::string> text = read_file(path);
  if (!text) {
    throw Error(fmt::format("cannot read the baseline {}: {}", path, error_text(errno)),
                "make one with `rdmatrace analyze --json TRACE > FILE`");
  }
  return std::make_shared<Baseline>(*text, path);
}

void insist_on_files(std::span<const FileNote> files) {
  for (const FileNote& file : files) {
    if (file.fate != FileNote::Fate::unread) continue;
    throw Error("nothing was found, but " + file.name + " could not be read",
                "see why above, or give only the files that can");
  }
}

void insist_on_checks(const Report& report, const CheckOptions& options) {
  const auto ran = [](const CheckResult& check) {
    return check.status != CheckResult::Status::not_checked || check.clean_up_to_cut;
  };
  for (const CheckResult& check : report.checks) {
    if (check.clean_up_to_cut && options.require.contains(check.kind)) {
      throw Error(
          fmt::format("the required check {} holds only in part: {}", check.kind, check.reason),
          "get the whole file, or record again");
    }
    if (!ran(check) && options.require.contains(check.kind)) {
      throw Error(fmt::format("the required check {} could not run: {}", check.kind, check.reason),
                  "docs/reference/coverage.md says what each check needs");
    }
  }
  // A log's checks do run; they just never call it clean.
  const bool has_log = std::any_of(report.traces.begin(), report.traces.end(),
                                   [](const TraceSummary& trace) { return trace.log_only; });
  if (!has_log && std::none_of(report.checks.begin(), report.checks.end(), ran)) {
    throw Error("no check could run", "the report says why, under \"Not checked\"");
  }
}

}  // namespace rdmatrace
