// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/recording_registry.h"

namespace rdmatrace::ipoib {

RecordingProfile recording_profile() { return {.frames = {"ipoib"}}; }

}  // namespace rdmatrace::ipoib
