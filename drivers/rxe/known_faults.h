// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <optional>
#include <string>

#include "loader/kernel/survey.h"

namespace rdmatrace::rxe {

struct KnownFault {
  std::string kind;
  std::string detail;
  std::string fix;
};

// The fault that this kernel's rxe is known for at this page size.
std::optional<KnownFault> known_fault(const Survey& survey);

}  // namespace rdmatrace::rxe
