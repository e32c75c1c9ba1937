// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string_view>

#include "loader/recording_profile.h"

namespace rdmatrace {

// It belongs to the driver of an adapter that this machine does not have, and is not loaded.
bool is_dormant(const RecordingProfiles& profiles, std::string_view module, const Path& root = "/");

}  // namespace rdmatrace
