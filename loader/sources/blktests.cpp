// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/blktests.h"

#include <algorithm>
#include <map>

#include "base/strings.h"

namespace rdmatrace {
namespace {

// Each line is a key, a tab and a value.
std::map<std::string, std::string> read_result_file(const Path& path) {
  std::map<std::string, std::string> values;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return values;
  const std::string text = read_file(path).value_or("");
  for (const std::string_view line : split(text, "\n")) {
    if (const size_t tab = line.find('\t'); tab != std::string_view::npos)
      values[std::string(line.substr(0, tab))] = line.substr(tab + 1);
  }
  return values;
}

}  // namespace

void TestResults::expect(std::string test, std::string date, uint64_t sequence) {
  // A verdict is written before the next test starts, so this is the last chance for the others.
  for (const Run& run : runs_) {
    if (!results_.empty()) read_verdict(run);
  }
  constexpr size_t kMaxWaiting = 16;
  if (!results_.empty()) runs_.clear();
  if (runs_.size() == kMaxWaiting) runs_.pop_front();
  if (taken_.size() > 4 * kMaxWaiting) taken_.clear();
  if (!contains(test, "..") && !test.starts_with('/'))
    runs_.push_back({std::move(test), std::move(date), sequence});
}

void TestResults::look() {
  constexpr unsigned kMaxSearches = 8;
  if (runs_.empty()) return;
  if (runs_.back().variant.empty() && runs_.back().searches++ < kMaxSearches)
    find_variant(runs_.back());
  if (!results_.empty()) std::erase_if(runs_, [&](const Run& run) { return read_verdict(run); });
}

void TestResults::find_variant(Run& run) {
  const std::string ending = "/" + run.test + ".out";
  std::vector<Path> processes = list_directory(proc_);
  // The newest first, mostly.
  for (auto process = processes.rbegin(); process != processes.rend(); ++process) {
    if (!parse_number<unsigned>(process->filename().string())) continue;
    std::error_code error;
    const std::string output = std::filesystem::read_symlink(*process / "fd/1", error);
    if (!output.ends_with(ending)) continue;
    const Path variant = output.substr(0, output.size() - ending.size());
    results_ = variant.parent_path();
    run.variant = variant.filename();
    // The machine may not live to see the verdict.
    return tell(run, run.variant, "", "");
  }
}

bool TestResults::read_verdict(const Run& run) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> variants;
  for (const Path& variant :
       run.variant.empty() ? list_directory(results_) : std::vector{results_ / run.variant}) {
    std::error_code error;
    const auto written = std::filesystem::last_write_time(variant / run.test, error);
    if (!error && !taken_.contains({variant / run.test, written}))
      variants.emplace_back(written, variant);
  }
  std::sort(variants.begin(), variants.end());
  for (const auto& [written, variant] : variants) {
    auto values = read_result_file(variant / run.test);
    // The keys are appended one by one, in any order.
    const bool whole =
        !values["status"].empty() && (values["status"] != "fail" || !values["reason"].empty());
    if (values["date"] != run.date || !whole) continue;
    taken_.insert({variant / run.test, written});
    tell(run, variant.filename().string(), values["status"], values["reason"]);
    return true;
  }
  return false;
}

void TestResults::tell(const Run& run, std::string_view variant, std::string_view status,
                       std::string_view reason) {
  Builder<event::TestResult> result;
  result->sequence = run.sequence;
  result.set(&event::TestResult::test, run.test)
      .set(&event::TestResult::variant, variant)
      .set(&event::TestResult::status, status)
      .set(&event::TestResult::reason, reason);
  post_(std::move(result));
}

}  // namespace rdmatrace
