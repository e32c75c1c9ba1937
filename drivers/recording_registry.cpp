// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/recording_registry.h"

namespace rdmatrace {

RecordingProfiles driver_recording_profiles() {
#define RT_PROFILE(name) name::recording_profile(),
  return {RT_DRIVERS(RT_PROFILE)};
#undef RT_PROFILE
}

}  // namespace rdmatrace
