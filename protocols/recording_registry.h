// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/recording_profile.h"
#include "protocols/list.h"

namespace rdmatrace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RT_DECLARE_PROFILE(name)        \
  namespace name {                      \
  RecordingProfile recording_profile(); \
  }
RT_PROTOCOLS(RT_DECLARE_PROFILE)
#undef RT_DECLARE_PROFILE
// NOLINTEND(bugprone-macro-parentheses)

RecordingProfiles protocol_recording_profiles();

}  // namespace rdmatrace
