// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// For the files that read or write JSON. Headers take nlohmann/json_fwd.hpp instead.
#pragma once

#include <nlohmann/json.hpp>

#include "base/value.h"

namespace rdmatrace {

using Json = nlohmann::ordered_json;

// nlohmann calls this to convert a Value.
void to_json(Json& json, const Value& value);

}  // namespace rdmatrace
