// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace::rtrs {

RecordingProfile recording_profile() { return {.frames = {"rtrs"}}; }

}  // namespace rdmatrace::rtrs
