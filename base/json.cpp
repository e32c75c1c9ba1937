// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/json.h"

namespace rdmatrace {

void to_json(Json& json, const Value& value) {
  std::visit(
      [&]<typename T>(const T& content) {
        if constexpr (std::is_same_v<T, Value::Members>) {
          json = Json::object();
          for (const auto& [key, member] : content) json[key] = member;
        } else {
          json = content;
        }
      },
      value.content());
}

}  // namespace rdmatrace
