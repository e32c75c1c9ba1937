// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace {

RecordingProfiles protocol_recording_profiles() {
#define RT_PROFILE(name) name::recording_profile(),
  return {RT_PROTOCOLS(RT_PROFILE)};
#undef RT_PROFILE
}

}  // namespace rdmatrace
