// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fcntl.h>

#include "base/strings.h"
#include "drivers/recording_registry.h"
#include "loader/sources/device_values.h"
#include "loader/sources/settings.h"

namespace rdmatrace::cxgb4 {
namespace {

// The folder is named after the adapter's PCI address.
Path stats_file(const Path& root, const Path& device) {
  return root / "sys/kernel/debug/iw_cxgb4" / link_name(device / "device") / "stats";
}

// A row is "NAME: TOTAL CURRENT MAX FAIL"; the other lines have fewer numbers.
std::vector<Builder<event::DriverResource>> read_stats_table(const Path& root, const Path& device) {
  std::vector<Builder<event::DriverResource>> rows;
  const std::string table = read_value(stats_file(root, device));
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

// The file is writable, so even the lockdown of Secure Boot closes it.
void note_closed_stats(Settings& settings) {
  for (const Path& device : list_directory(settings.root() / "sys/class/infiniband")) {
    if (link_name(device / "device/driver") != "cxgb4") continue;
    const Path file = stats_file(settings.root(), device);
    const int error = open_file(file, O_RDONLY) ? 0 : errno;
    if (error == 0) continue;
    settings.note(
        device_scope(device), "debugfs_stats",
        "cannot be opened: " + (error == EPERM ? "the kernel is locked down" : error_text(error)));
  }
}

}  // namespace

RecordingProfile recording_profile() {
  return {.read_settings = note_closed_stats,
          .frames = {"c4iw", "cxgb4"},
          .module = "iw_cxgb4",
          .read_resources = read_stats_table};
}

}  // namespace rdmatrace::cxgb4
