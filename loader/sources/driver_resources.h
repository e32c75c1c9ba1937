// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "loader/probes/accounting.h"
#include "loader/recording_profile.h"

namespace rdmatrace {

// Records the resource tables that drivers keep themselves.
void post_driver_resources(const RecordingProfiles& profiles, const Path& root,
                           rt_occasion occasion, const Post& post);

}  // namespace rdmatrace
