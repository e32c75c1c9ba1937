// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/driver.h"
#include "drivers/list.h"

namespace rdmatrace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_DECLARE_DRIVER(name) \
  namespace name {              \
  const Driver& driver();       \
  }
RT_DRIVERS(RT_DECLARE_DRIVER)

std::span<const Driver* const> all_drivers() {
#define RT_DRIVER_ROW(name) &name::driver(),
  static const std::array all{RT_DRIVERS(RT_DRIVER_ROW)};
  return all;
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rdmatrace
