// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/support.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analyzers/report.h"
#include "analyzers/runs/baseline.h"
#include "base/files.h"
#include "base/strings.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

// The number, and the factor of its unit.
std::optional<double> scaled(std::string_view text,
                             const std::map<std::string_view, double>& units) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789."));
  const auto unit = units.find(text.substr(digits));
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, value);
  if (unit == units.end() || error != std::errc() || end != text.data() + digits ||
      value * unit->second > 1e17) {
    return std::nullopt;
  }
  return value * unit->second;
}

}  // namespace

Duration parse_duration(const std::string& text) {
  const auto value = scaled(text, {{"", 1e9},
                                   {"us", 1e3},
                                   {"ms", 1e6},
                                   {"s", 1e9},
                                   {"m", 60e9},
                                   {"min", 60e9},
                                   {"h", 3600e9},
                                   {"d", 86400e9}});
  if (!value) throw Error("'" + text + "' is not a duration", "write it like 500ms, 30s, 5m or 2h");
  return Duration(std::llround(*value));
}

uint64_t parse_size(const std::string& text) {
  const auto value =
      scaled(text, {{"", 1}, {"k", 1 << 10}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}});
  if (!value) throw Error("'" + text + "' is not a size", "write it like 64K or 256M");
  return std::llround(*value);
}

std::shared_ptr<const Baseline> read_baseline(const std::string& path) {
  const std::optional<std::string> text = read_file(path);
  if (!text) {
    throw Error(fmt::format("cannot read the baseline {}: {}", path, error_text(errno)),
                "make one with `rdmatrace analyze --json TRACE > FILE`");
  }
  return std::make_shared<Baseline>(*text, path);
}

bool wants_colour(int fd) {
  const char* refusal = std::getenv("NO_COLOR");  // NOLINT(*-mt-unsafe): nothing sets any
  return isatty(fd) != 0 && (refusal == nullptr || *refusal == '\0');
}

void write_stdout(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) {
    throw Error("cannot write to stdout: " + error_text(errno),
                "free some space, or send it elsewhere");
  }
}

void write_stderr(std::string_view text) { write_all(STDERR_FILENO, text); }

void print_error(const Error& error) {
  write_stderr(fmt::format("rdmatrace: {}\n", printable(error.what())));
  if (!error.hint().empty()) write_stderr(fmt::format("  Next: {}\n", printable(error.hint())));
}

void insist_on_checks(const Report& report, const CheckOptions& options) {
  const auto ran = [](const CheckResult& check) {
    return check.status != CheckResult::Status::not_checked;
  };
  for (const CheckResult& check : report.checks) {
    if (!ran(check) && options.require.contains(check.kind)) {
      throw Error(fmt::format("the required check {} could not run: {}", check.kind, check.reason),
                  "docs/findings.md says what each check needs");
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
