// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "drivers/list.h"
#include "loader/recording_profile.h"

namespace rdmatrace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_DECLARE_PROFILE(name)        \
  namespace name {                      \
  RecordingProfile recording_profile(); \
  }
RT_DRIVERS(RT_DECLARE_PROFILE)
#undef RT_DECLARE_PROFILE
// NOLINTEND(bugprone-macro-parentheses)

RecordingProfiles driver_recording_profiles();

}  // namespace rdmatrace
