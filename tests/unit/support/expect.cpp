// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"

#include "base/error.h"
#include "base/json.h"

void rdmatrace::PrintTo(const Value& value, std::ostream* out) {
  *out << Json(value).dump(-1, ' ', true, Json::error_handler_t::replace);
}

namespace rdmatrace::test {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what() + ("; " + error.hint());
  }
  return "";
}

}  // namespace rdmatrace::test
