// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "drivers/recording_registry.h"

namespace rdmatrace::cxgb4 {
namespace {

// The table's folder in debugfs is named after the adapter's PCI address. A row is
// "NAME: TOTAL CURRENT MAX FAIL"; the other lines have fewer numbers.
std::vector<Builder<event::DriverResource>> read_stats_table(const Path& root, const Path& device) {
  const std::string address = link_name(device / "device");
  if (address.empty()) return {};
  std::vector<Builder<event::DriverResource>> rows;
  const std::string table = read_value(root / "sys/kernel/debug/iw_cxgb4" / address / "stats");
  for (const std::string_view line : split(table, "\n")) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    std::vector<uint64_t> numbers;
    for (const std::string_view word : split(line.substr(colon + 1), " \t")) {
      if (const auto number = parse_number<uint64_t>(word)) numbers.push_back(*number);
    }
    if (numbers.size() != 4) continue;
    Builder<event::DriverResource>& row = rows.emplace_back();
    row->total = numbers[0];
    row->current = numbers[1];
    row->max = numbers[2];
    row->fail = numbers[3];
    row.set(&event::DriverResource::row, trim(line.substr(0, colon)));
  }
  return rows;
}

}  // namespace

RecordingProfile recording_profile() {
  return {.frames = {"c4iw", "cxgb4"}, .module = "iw_cxgb4", .read_resources = read_stats_table};
}

}  // namespace rdmatrace::cxgb4
