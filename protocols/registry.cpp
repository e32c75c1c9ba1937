// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/protocol.h"
#include "protocols/list.h"

namespace rdmatrace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_DECLARE_PROTOCOL(name) \
  namespace name {                \
  const Protocol& protocol();     \
  }
RT_PROTOCOLS(RT_DECLARE_PROTOCOL)

std::span<const Protocol* const> all_protocols() {
#define RT_PROTOCOL_ROW(name) &name::protocol(),
  static const std::array all{RT_PROTOCOLS(RT_PROTOCOL_ROW)};
  return all;
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rdmatrace
