// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// All that is particular to a driver. Each fills this in under drivers/.
#pragma once

#include <string>

#include "analyzers/model/evidence.h"
#include "analyzers/model/types.h"
#include "logs/wording.h"

namespace rdmatrace {

struct Driver {
  std::string_view name;
  std::string_view module;
  uint32_t id;  // the kernel's rdma_driver_id
  std::span<const Supply> supplies = {};
  WordingTable wordings = {};
  std::string_view function_prefixes = {};  // separated by blanks
  // For a row of its own table of resources: how many MRs fit into that, if it can tell.
  std::string (*resource_remark)(std::string_view row, uint64_t total) = nullptr;
};

std::span<const Driver* const> all_drivers();
// Null for one that has no folder.
const Driver* driver_with_id(uint32_t id);

// Null if the device's driver does not show it.
inline const Supply* supply_of(const Device& device, Evidence what) {
  return device.driver == nullptr ? nullptr : find_supply(device.driver->supplies, what);
}

}  // namespace rdmatrace
