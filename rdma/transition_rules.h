// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <optional>

namespace rdmatrace {

struct TransitionRule {
  bool allowed = false;
  uint32_t required = 0;  // masks of QP attributes, without STATE itself
  uint32_t optional = 0;
};

// The InfiniBand specification's QP state table. Empty for QP types other than RC, UC and UD.
std::optional<TransitionRule> transition_rule(uint32_t qp_type, uint32_t from, uint32_t to);

}  // namespace rdmatrace
