// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string>

namespace rdmatrace {

struct Survey;

std::string doctor_text(const Survey& survey);
std::string doctor_json(const Survey& survey);

// Returns 1 if something prevents recording.
int doctor(bool json);

}  // namespace rdmatrace
