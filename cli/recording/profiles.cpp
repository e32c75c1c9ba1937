// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/recording/profiles.h"

#include "drivers/recording_registry.h"
#include "protocols/recording_registry.h"

namespace rdmatrace {

const RecordingProfiles& recording_profiles() {
  static const RecordingProfiles profiles = [] {
    RecordingProfiles all = protocol_recording_profiles();
    for (RecordingProfile& driver : driver_recording_profiles()) all.push_back(std::move(driver));
    return all;
  }();
  return profiles;
}

}  // namespace rdmatrace
