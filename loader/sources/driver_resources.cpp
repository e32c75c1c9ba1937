// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/sources/driver_resources.h"

#include "base/strings.h"

namespace rdmatrace {

// The table's folder is named after the adapter's PCI address. A row is
// "NAME: TOTAL CURRENT MAX FAIL"; the other lines have fewer numbers.
void post_driver_resources(const Path& root, rt_occasion occasion, const Post& post) {
  for (const Path& device : list_directory(root / "sys/class/infiniband")) {
    const std::string address = link_name(device / "device");
    if (address.empty()) continue;
    const std::string table = read_value(root / "sys/kernel/debug/iw_cxgb4" / address / "stats");
    for (const std::string_view line : split(table, "\n")) {
      const size_t colon = line.find(':');
      if (colon == std::string_view::npos) continue;
      std::vector<uint64_t> numbers;
      for (const std::string_view word : split(line.substr(colon + 1), " \t")) {
        if (const auto number = parse_number<uint64_t>(word)) numbers.push_back(*number);
      }
      if (numbers.size() != 4) continue;
      Builder<event::DriverResource> row;
      row->total = numbers[0];
      row->current = numbers[1];
      row->max = numbers[2];
      row->fail = numbers[3];
      row->occasion = occasion;
      row.set(&event::DriverResource::device, device.filename().string())
          .set(&event::DriverResource::row, trim(line.substr(0, colon)));
      post(std::move(row));
    }
  }
}

}  // namespace rdmatrace
