// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What people read for a phase of a teardown. JSON has the keys.
#pragma once

#include <map>
#include <string>

namespace rdmatrace {

const std::map<std::string_view, std::string_view>& phase_names();
std::string phase_text(std::string_view phase);

}  // namespace rdmatrace
