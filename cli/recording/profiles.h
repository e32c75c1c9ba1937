// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/recording_profile.h"

namespace rdmatrace {

// Those of all protocols and drivers.
const RecordingProfiles& recording_profiles();

}  // namespace rdmatrace
